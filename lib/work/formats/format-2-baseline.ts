/**
 * The start of a run of 0.2.0. It is no snapshot, but a frozen index for each repository, with
 * copies of the files that git could not give back.
 */
import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { type GitPath, nulSeparated, onDisk } from "../git/paths.ts";
import { inTemporaryFolder, privateGit } from "../git/private-git.ts";
import { repositorySchema } from "../git/repository.ts";
import { type Files, filesSchema, isKept, MODE, type Version } from "../snapshot/entry.ts";
import { entriesOf, type Store } from "../snapshot/store.ts";
import { readState } from "../state-file.ts";

const paths = z.array(z.string());

const baselineSchema = z.object({
  parts: z.array(z.object({ prefix: z.string(), repository: repositorySchema })),
  known: filesSchema,
  ignored: paths,
  ours: paths,
});
export type Baseline = z.infer<typeof baselineSchema> & { folder: string; at: number };

export function readBaseline(workFolder: string): Baseline | undefined {
  const folder = join(workFolder, "baseline");
  const state = readState(join(folder, "baseline.json"), baselineSchema);
  return state && { ...state, folder, at: fs.statSync(join(folder, "git-0", "config")).mtimeMs };
}

/** The snapshot that the folder `root` had at the start, given the one that it has now. */
export async function startOf(
  { parts, known, folder }: Baseline,
  store: Store,
  root: string,
  now: string,
): Promise<string> {
  const marked = (version: Version): Version =>
    version?.mode === "not kept" ? { mode: MODE.notKept, id: store.hashOf(version.id) } : version;
  const copied: Files = new Map(known.map(([path, version]) => [path, marked(version)]));
  // A file is new unless an index has it.
  const start: Files = new Map([...(await store.filesOf(now)).keys()].map((path) => [path, null]));
  for (const [at, { prefix, repository }] of parts.entries()) {
    await inTemporaryFolder(async (empty) => {
      const own = fs.existsSync(onDisk(root, prefix)) ? onDisk(root, prefix) : empty;
      const git = privateGit(store.env, join(folder, `git-${at}`), own, repository);
      const index = entriesOf(await git.list(["ls-files", "-z", "--stage"]), 1);
      for (const path of index.keys()) start.delete(prefix + path);
      const modified: GitPath[] = (await git.list(["ls-files", "-z", "--modified"]))
        .filter((path) => !copied.has(prefix + path) && isKept(index.get(path) ?? null));
      await git.on(empty).run(["checkout-index", "-f", "-z", "--stdin"], nulSeparated(modified));
      for (const [path, entry] of await store.keep(empty, modified)) {
        start.set(prefix + path, entry);
      }
    });
  }
  return await store.treeWith(now, new Map([...start, ...copied]));
}
