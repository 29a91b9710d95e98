target_sources(modmill_host PRIVATE cards.cpp)
