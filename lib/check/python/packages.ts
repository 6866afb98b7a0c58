/** Finds the changes to installed Python packages, which a check sees and no snapshot holds. */
import { join } from "node:path";
import { linkStatus, namesIn } from "../../system/files.ts";
import type { Environment } from "../../system/platform.ts";
import type { Copy } from "../copy.ts";
import { loadLayout, saveLayout } from "../layout.ts";
import { namedByVariables, surveyProject } from "./find.ts";
import { FINDER, virtualEnvironmentAt } from "./installation.ts";

const NOT_A_PACKAGE = /\.(dist-info|egg-info|egg-link|pth|pyc)$|^(__pycache__|_virtualenv\.py)$/;

/** From here on, changes are the child's. A setup starts this anew; a resume does not. */
export function markPackages(copy: Copy, folder: string, { anew }: { anew: boolean }): void {
  const layout = loadLayout(copy);
  if (layout.installed && !anew) return;
  const names = ownSites(copy, folder).map((site) => [site, distributionsIn(site)]);
  saveLayout(copy, { ...layout, installed: { at: Date.now(), names: Object.fromEntries(names) } });
}

/** `folder` is where in the copy the check runs. */
export function packageChangesInCopy(copy: Copy, folder: string): string[] {
  const { overlays, installed } = loadLayout(copy);
  if (!installed) return [];
  const edited = (site: string): string[] => editedIn(site, installed.at);
  return [
    ...overlays.flatMap(({ base }) => base.sites)
      .flatMap((site) => edited(site).map((name) => `${name} in your own ${site}`)),
    ...ownSites(copy, folder).flatMap((site) => {
      const present = new Set(distributionsIn(site));
      return [
        ...edited(site).map((name) => `site-packages/${name}`),
        // An overlay still imports it from below, so the check cannot miss it.
        ...(installed.names[site] ?? []).filter((name) => !present.has(name))
          .map((name) => `${name} (uninstalled, but still importable)`),
      ];
    }),
  ];
}

export function packageChangesInPlace(
  root: string,
  folder: string,
  env: Environment,
  since: number,
): string[] {
  const { virtualEnvironments } = surveyProject({ from: root, to: root }, folder);
  return [...new Set([...virtualEnvironments, ...namedByVariables(env)])]
    .flatMap((prefix) => virtualEnvironmentAt(prefix).sites)
    .flatMap((site) => editedIn(site, since).map((name) => `site-packages/${name}`));
}

/** Those of the overlays, and of environments that were made in the copy. */
function ownSites(copy: Copy, folder: string): string[] {
  const made = surveyProject({ from: copy.to, to: copy.to }, folder).virtualEnvironments;
  const overlays = loadLayout(copy).overlays.map(({ target }) => target);
  return [...new Set([...overlays, ...made])].flatMap((prefix) =>
    virtualEnvironmentAt(prefix).sites
  );
}

function distributionsIn(site: string): string[] {
  return namesIn(site).filter((name) => name.endsWith(".dist-info"))
    .map((name) => name.replace(/-.*/, "").toLowerCase());
}

/** By the time of the last write: uv's hard links change a file's other times in every project. */
function editedIn(site: string, since: number): string[] {
  const isEdited = (path: string): boolean => {
    const status = linkStatus(path);
    if (!status?.isDirectory()) return (status?.mtimeMs ?? 0) > since;
    return namesIn(path).some((name) => !NOT_A_PACKAGE.test(name) && isEdited(join(path, name)));
  };
  return namesIn(site).filter((name) =>
    !NOT_A_PACKAGE.test(name) && !FINDER.test(name) && isEdited(join(site, name))
  );
}
