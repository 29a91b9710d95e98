"""Runs script.ys in a process of its own, since an error in Yosys ends the interpreter.

If the script leaves a timed.json, setups.json gets each cell's setup times in ps, from Yosys's library.
"""

import json
from pathlib import Path

from pyosys import libyosys


def main() -> None:
    design = libyosys.Design()
    libyosys.run_pass("script script.ys", design)
    if not Path("timed.json").exists():
        return
    by_variant: dict[str, dict[str, int]] = {}
    setups = {}
    for cell in design.top_module().selected_cells():
        library_cell = design.module(cell.type)
        if library_cell is None or cell.type.str().startswith("\\LUT"):
            continue
        variant = library_cell.derive(design, cell.parameters, False) if cell.parameters else cell.type
        if variant.str() not in by_variant:
            by_variant[variant.str()] = {
                rule.getPort("\\SRC").as_chunk().wire.name.str()[1:]: rule.parameters[
                    "\\T_LIMIT_MAX"
                ].as_int()
                for rule in design.module(variant).cells_.values()
                if rule.type.str() == "$specrule"
            }
        setups[cell.name.str().removeprefix("\\")] = by_variant[variant.str()]
    Path("setups.json").write_text(json.dumps(setups))


if __name__ == "__main__":
    main()
