// Tells the translator which class is the top module. That class has a step() marked MODMILL_MODULE, whose
// argument's members are the input ports and whose result's members are the output ports, and a reset().
//
// A clock with `rst` high is step() followed by reset().
#pragma once

#include <new>

#define MODMILL_TOP(Top)                                             \
  extern "C" {                                                       \
  auto modmill_step = &Top::step;                                    \
  void modmill_construct(void* place) { new (place) Top; }           \
  void modmill_reset(void* top) { static_cast<Top*>(top)->reset(); } \
  }
