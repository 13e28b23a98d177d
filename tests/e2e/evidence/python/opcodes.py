"""Prints this release, and for each opcode its number, its caches and its general form."""

import dis
import opcode
import sys

general = {name: base for base, names in opcode._specializations.items() for name in names}
caches = opcode._inline_cache_entries
print(sys.version_info.minor)
for number, name in enumerate(dis._all_opname[:256]):
    if not name.startswith("<"):
        base = general.get(name, name)
        if base not in ("INSTRUMENTED_LINE", "INSTRUMENTED_INSTRUCTION"):
            base = base.removeprefix("INSTRUMENTED_")
        print(number, caches.get(base, 0) if isinstance(caches, dict) else caches[opcode.opmap[base]], base)
