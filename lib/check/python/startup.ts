/**
 * Leads any Python's editable installs into the copy as it starts. This is for the environments that
 * get no overlay because nothing shows them, such as one that a Makefile names.
 */
import fs from "node:fs";
import { join } from "node:path";
import { type Copy, sideFolderOf } from "../copy.ts";

const SOURCE = `
def inside(folder, path):
    return (path + os.sep).startswith(folder + os.sep)

def move(path):
    real = os.path.realpath(path)
    own = (COPY, COPY + ".environment", os.path.realpath(sys.prefix), os.path.dirname(os.path.realpath(os.__file__)))
    if not os.path.isabs(path) or not inside(PROJECT, real) or path in IGNORED:
        return path
    if "-packages" in real[len(PROJECT):] or any(inside(each, real) and not inside(each, PROJECT) for each in own):
        return path
    return COPY + real[len(PROJECT):]

# This file hides any other of its name, such as the system's. That one runs first.
here = os.path.dirname(__file__)
sys.path[:] = [path for path in sys.path if path != here]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    pass
sys.modules["sitecustomize"] = this

sys.path[:] = map(move, sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        packages = getattr(module, "MAPPING", {})
        packages.update({package: move(path) for package, path in packages.items()})
        for paths in getattr(module, "NAMESPACES", {}).values():
            paths[:] = map(move, paths)
`;

/** For PYTHONPATH. */
export function startupFolderOf(copy: Copy): string {
  return join(sideFolderOf(copy), "python-startup");
}

export function writeStartup(copy: Copy, ignored: readonly string[]): void {
  const values = [copy.from, copy.to, ignored].map((value) => JSON.stringify(value)).join(", ");
  fs.mkdirSync(startupFolderOf(copy), { recursive: true });
  fs.writeFileSync(
    join(startupFolderOf(copy), "sitecustomize.py"),
    `import os, sys\n\nPROJECT, COPY, IGNORED = ${values}\n${SOURCE}`,
  );
}
