/** How a copy's environment differs from the user's. It is stored, so every process sees the same. */
import { join } from "node:path";
import * as z from "zod/mini";
import { makePrivateFolder, readOrEmpty, writeAtomically } from "../system/files.ts";
import { type Copy, onlyInProject, sideFolderOf, type Stays } from "./copy.ts";
import { installationSchema } from "./python/installation.ts";

const layoutSchema = z.object({
  overlays: z.array(z.object({ base: installationSchema, target: z.string() })),
  variables: z.record(z.string(), z.string()),
  /** A folder for PATH, ahead of the first of these. */
  path: z.optional(z.object({ add: z.string(), before: z.array(z.string()) })),
  isPython: z.boolean(),
  /** Paths that go on leading into the project: git ignores them, so no copy has them. */
  ignored: z.array(z.string()),
  /** When the child got the copy, and the Python packages in each `site-packages` then. */
  installed: z.optional(
    z.object({ at: z.number(), names: z.record(z.string(), z.array(z.string())) }),
  ),
});
export type Layout = z.infer<typeof layoutSchema>;

export function emptyLayout(): Layout {
  return { overlays: [], variables: {}, isPython: false, ignored: [] };
}

/** Any other path that the copy lacks was deleted by the work, and the check must miss it. */
export function staysIn({ ignored }: Layout): Stays {
  return (path, counterpart) => ignored.includes(path) && onlyInProject(path, counterpart);
}

function fileOf(copy: Copy): string {
  return join(sideFolderOf(copy), "layout.json");
}

/** Empty for a worktree that an earlier release made. */
export function loadLayout(copy: Copy): Layout {
  const text = readOrEmpty(fileOf(copy));
  return text === "" ? emptyLayout() : layoutSchema.parse(JSON.parse(text));
}

export function saveLayout(copy: Copy, layout: Layout): void {
  makePrivateFolder(sideFolderOf(copy));
  writeAtomically(fileOf(copy), JSON.stringify(layout));
}
