// Python's integers and buffers as the library's types, and back. All of it needs the GIL.
// No message here shows a value, since any of them may be secret.
#pragma once

#include <pybind11/pybind11.h>

#include <string>
#include <vector>

#include "rsa/scheme.hpp"
#include "secret/big_number.hpp"

namespace modmill::python {

namespace py = pybind11;

constexpr std::size_t kMaxIntegerBits = 65536;

// From anything with __index__, such as NumPy's integers.
inline BigNumber to_number(const py::handle& object) {
  const auto integer = py::reinterpret_steal<py::int_>(PyNumber_Index(object.ptr()));
  if (!integer) throw py::error_already_set();
  const auto bits = integer.attr("bit_length")().cast<std::size_t>();
  if (bits > kMaxIntegerBits) {
    throw py::value_error("an integer has at most " + std::to_string(kMaxIntegerBits) + " bits");
  }
  const std::size_t size = (bits + 7) / 8;
  const py::bytes magnitude = integer.attr("__abs__")().attr("to_bytes")(size, "big");
  BigNumber number =
      BigNumber::from_bytes(reinterpret_cast<const std::uint8_t*>(PyBytes_AS_STRING(magnitude.ptr())), size);
  BN_set_negative(number.get(), static_cast<int>(integer < py::int_(0)));
  return number;
}

inline std::vector<BigNumber> to_numbers(const py::list& objects) {
  std::vector<BigNumber> numbers;
  numbers.reserve(objects.size());
  for (const py::handle object : objects) numbers.push_back(to_number(object));
  return numbers;
}

// A copy, so that the caller's threads may change the original once the GIL is released.
template <class Vector>
Vector to_bytes(const py::handle& object, const std::string& name) {
  if (PyObject_CheckBuffer(object.ptr()) == 0) {
    throw py::type_error(name + " must be bytes or a uint8 array, not " + Py_TYPE(object.ptr())->tp_name);
  }
  const py::buffer_info buffer = py::reinterpret_borrow<py::buffer>(object).request();
  if (buffer.ndim != 1 || buffer.itemsize != 1) throw py::type_error(name + " must be one row of bytes");
  Vector bytes(static_cast<std::size_t>(buffer.size));
  if (!bytes.empty() && PyBuffer_ToContiguous(bytes.data(), buffer.view(), buffer.size, 'C') != 0) {
    throw py::error_already_set();
  }
  return bytes;
}

inline std::vector<Bytes> to_items(const py::list& objects) {
  std::vector<Bytes> items;
  items.reserve(objects.size());
  for (const py::handle object : objects) {
    if (PyBytes_Check(object.ptr())) {
      const auto* first = reinterpret_cast<const std::uint8_t*>(PyBytes_AS_STRING(object.ptr()));
      items.emplace_back(first, first + PyBytes_GET_SIZE(object.ptr()));
    } else {
      items.push_back(to_bytes<Bytes>(object, "item " + std::to_string(items.size())));
    }
  }
  return items;
}

inline py::bytes from_bytes(const SecretBytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline py::object from_number(const BigNumber& number) {
  SecretBytes bytes(static_cast<std::size_t>(BN_num_bytes(number.get())));
  BN_bn2bin(number.get(), bytes.data());
  return py::type::of(py::int_()).attr("from_bytes")(from_bytes(bytes), "big");
}

inline py::list from_numbers(const std::vector<BigNumber>& numbers) {
  py::list objects;
  for (const BigNumber& number : numbers) objects.append(from_number(number));
  return objects;
}

// For each item its bytes, or as text the reason that it has none.
inline py::list from_results(const std::vector<Result>& results) {
  py::list objects;
  for (const Result& result : results) {
    if (result.ok()) {
      objects.append(from_bytes(result.bytes));
    } else {
      objects.append(describe(result.failure));
    }
  }
  return objects;
}

}  // namespace modmill::python
