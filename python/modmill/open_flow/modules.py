"""The shared libraries behind the `sim` and `rtl` devices (host/devices/module.hpp)."""

from __future__ import annotations

from pathlib import Path

from modmill import catalogue
from modmill.open_flow import cache, tools, translation

HOST = catalogue.ROOT / "host"
HARNESS = catalogue.KERNELS / "open_flow"
_SHARED = ("-std=c++17", "-w", "-fPIC", "-fvisibility=hidden")


def model(verilog: str, top: str, library: str = "", optimize: bool = True) -> Path:
    """An object file that implements open_flow/rtl_model.hpp by simulating `top`, which has a core's ports."""
    script = f"read_verilog design.v\n{library}hierarchy -check -top {top}\nrename {top} core\n"
    script += "write_cxxrtl -g2 design.hpp\n"
    runtime = tools.package_folder("pyosys") / "share/include/backends/cxxrtl/runtime"
    source = HARNESS / "rtl_model.cpp"
    flags = [*_SHARED, "-O1" if optimize else "-O0", "-DNDEBUG", "-DCXXRTL_NDEBUG"]

    def make(folder: Path) -> None:
        (folder / "design.v").write_text(verilog, encoding="utf-8")
        tools.yosys(script, folder)
        includes = ["-I.", f"-I{catalogue.KERNELS}", "-isystem", runtime]
        tools.run([*tools.clang(), *flags, *includes, "-c", source, "-o", "model.o"], folder)

    inputs = [verilog, script, *flags, source, source.with_suffix(".hpp"), tools.version("pyosys")]
    return cache.entry("model", inputs, make) / "model.o"


def module(build: catalogue.Build, device: str) -> Path:
    """Build the library, unless the cache has it."""
    objects = []
    if device == "rtl":
        translated = translation.translate(build)
        objects.append(model(translated.logic, translated.top))
    header = cache.entry("build", [build.header()], lambda folder: catalogue.write_header(build, folder))
    includes = [f"-I{folder}" for folder in (header, catalogue.KERNELS, catalogue.KERNELS / "standin", HOST)]
    flags = [*_SHARED, "-O2" if device == "sim" else "-O1", "-DMODMILL_FAST_SIM"]
    command = [*tools.compiler(), *flags, *includes, HOST / "devices" / f"{device}_module.cpp"]

    def make(folder: Path) -> None:
        tools.run([*command, *objects, "-shared", "-o", folder / "module.so"])

    inputs = [tools.run([*command, "-E", "-P"]), tools.run([*tools.compiler(), "--version"]), *flags]
    return cache.entry(device, [*inputs, *map(str, objects)], make) / "module.so"
