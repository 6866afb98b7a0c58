/**
 * The repository in a worktree. It is the child's own: it can read the project's history, but has
 * its own index, refs, stash and config, and no remote.
 */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { linkStatus, writeAtomically } from "../../system/files.ts";
import type { Environment } from "../../system/platform.ts";
import { Git } from "../git/git.ts";
import { headMoves } from "../git/head-log.ts";
import { type GitPath, nulSeparated } from "../git/paths.ts";
import {
  copyIndex,
  freeze,
  linkLoose,
  linkObjects,
  skippedPaths,
  withFrozen,
} from "../git/private-git.ts";
import { subjectsOf } from "../git/refs.ts";
import type { Repository } from "../git/repository.ts";
import { treeChanges } from "../snapshot/compare.ts";
import { type Change, isKept, pathsOf, sideOf } from "../snapshot/entry.ts";
import type { Store } from "../snapshot/store.ts";
import type { Tracker } from "../snapshot/tracker.ts";

/** Its blobs hold the files as they are on disk, so a filter would garble them. */
const NO_FILTERS = "\n* -filter\n";

const IDENTITY = ["user.name=harness-subagent", "user.email=harness-subagent@localhost"];

export interface Refs {
  /** Lines of an id and a name. */
  list: string[];
  /** The full name of the branch that is checked out. */
  branch: string | undefined;
}

export async function readRefs({ root }: Repository, env: Environment): Promise<Refs> {
  const git = Git.at(root, env);
  const kinds = ["refs/heads", "refs/tags", "refs/remotes"];
  const [list, branch] = await Promise.all([
    git.line(["for-each-ref", "--format=%(objectname) %(refname)", ...kinds]),
    git.finish(["symbolic-ref", "--quiet", "HEAD"], undefined, 1),
  ]);
  return {
    list: list.split("\n").filter(Boolean),
    branch: branch.stdout.toString().trim() || undefined,
  };
}

export function commitsOf({ list }: Refs): string[] {
  return [...new Set(list.map((ref) => ref.split(" ")[0] ?? ""))];
}

export class ChildRepository {
  /** `history` is a folder of ours, from which it borrows objects. */
  constructor(
    readonly tree: string,
    private readonly project: Repository,
    private readonly env: Environment,
    readonly history: string,
    readonly gitDirectory = join(tree, ".git"),
  ) {}

  /** False where the child has removed it. */
  get exists(): boolean {
    return linkStatus(this.gitDirectory)?.isDirectory() === true;
  }

  /** Its index and ignore rules, under the project's settings: the child has written its own. */
  get asRepository(): Repository {
    const { tree: root, gitDirectory, project, exists } = this;
    const commonDirectory = exists ? gitDirectory : project.commonDirectory;
    return { ...project, root, gitDirectory, commonDirectory, head: null, untrackedFolder: "" };
  }

  /** It has the project's refs, and no index yet. */
  create(refs: Refs): void {
    const { gitDirectory, project, history } = this;
    linkObjects(join(project.commonDirectory, "objects"), history);
    freeze({ ...project, gitDirectory: history }, gitDirectory, [history]);
    const settings = [...IDENTITY, ...project.settings, "gc.auto=0", "core.longpaths=true"];
    fs.appendFileSync(join(gitDirectory, "config"), configOf(settings));
    fs.appendFileSync(join(gitDirectory, "info", "attributes"), NO_FILTERS);
    fs.writeFileSync(
      join(gitDirectory, "packed-refs"),
      refs.list.map((ref) => `${ref}\n`).join(""),
    );
    // On the user's own branch, `git checkout main` does not drop their uncommitted files.
    if (refs.branch) fs.writeFileSync(join(gitDirectory, "HEAD"), `ref: ${refs.branch}\n`);
  }

  /** Commits the tracker's snapshot on top of the project's last commit, and returns the commit. */
  async commitStart(tracker: Tracker, snapshot: string, message: string): Promise<string> {
    const { store, folder } = tracker;
    const { head } = this.project;
    // That index knows the files' times, so git need not read them again.
    copyIndex(folder, this.gitDirectory);
    const git = store.git.borrowing(join(this.gitDirectory, "objects"));
    const changes = await treeChanges(git, head ?? store.add(new Uint8Array(), "tree"), snapshot);
    const isSparse = new Set(changes.some(({ to }) => !to) ? await this.#outsideCheckout() : []);
    const hidden = changes.filter(({ path, from, to }) =>
      !to && isKept(from) && isSparse.has(path)
    );
    const isHidden = new Set(hidden);
    return await this.commit(
      store,
      changes.filter((each) => !isHidden.has(each)),
      head,
      message,
      hidden,
    );
  }

  /** Commits the changed files as they are on disk, if that changes anything. Returns the last commit. */
  commit(
    store: Store,
    changes: Change[],
    parent: string | null,
    message: string,
    hidden: Change[] = [],
  ): Promise<string> {
    if (changes.length + hidden.length === 0 && parent) return Promise.resolve(parent);
    const { gitDirectory, asRepository, env } = this;
    linkLoose(store.objects, this.history, changes.flatMap(({ to }) => to?.id ?? []));
    return withFrozen(asRepository, env, async (frozen) => {
      const git = frozen.with({
        GIT_INDEX_FILE: join(gitDirectory, "index"),
        GIT_OBJECT_DIRECTORY: join(gitDirectory, "objects"),
      }, IDENTITY);
      const update = async (options: string[], paths: GitPath[]): Promise<void> => {
        if (paths.length === 0) return;
        await git.run(["update-index", "-z", ...options, "--stdin"], nulSeparated(paths.sort()));
      };
      // From the committed entry git takes a mode that the disk lacks, and how to end lines.
      const committed = changes.map((each) => each.to ? each : { ...each, from: null });
      await store.setEntries(git, sideOf([...committed, ...hidden], "from"));
      await update(["--skip-worktree"], pathsOf(hidden));
      await update(["--add", "--replace"], pathsOf(changes.filter(({ to }) => to)));
      const tree = await git.line(["write-tree", "--missing-ok"]);
      if (parent && tree === await git.line(["rev-parse", `${parent}^{tree}`])) return parent;
      const parents = parent ? ["-p", parent] : [];
      const commit = await git.line(["commit-tree", ...parents, "-m", message, tree]);
      const head = fs.readFileSync(join(gitDirectory, "HEAD"), "utf8");
      const ref = join(gitDirectory, /^ref: (refs\/.*)/.exec(head)?.[1] ?? "HEAD");
      fs.mkdirSync(dirname(ref), { recursive: true });
      writeAtomically(ref, `${commit}\n`);
      return commit;
    });
  }

  /**
   * `undefined` while HEAD leads to this commit, or to what amending it made. Otherwise `at` is the
   * last commit that it shares with the project's, if one is known.
   */
  async departureFrom(commit: string): Promise<{ at?: string } | undefined> {
    const tip = this.#amendments().reduce((id, [old, next]) => old === id ? next : id, commit);
    const beyond = (id: string): Promise<string> =>
      this.#git().line(["rev-list", "--boundary", "--ignore-missing", id, "^HEAD"])
        .catch(() => "unknown");
    if (await beyond(tip) === "") return undefined;
    const { head } = this.project;
    return { at: head ? /^-(\w+)/m.exec(await beyond(head))?.[1] : undefined };
  }

  /** The child's commits and stashes that HEAD does not lead to. `known` were there at the start. */
  async commitsLeftBehind(known: string[]): Promise<string[]> {
    const args = ["rev-list", "--ignore-missing", "--all", "--reflog", "--format=%s", "--stdin"];
    const output = await this.#git().line(
      args,
      ["HEAD", ...known].map((id) => `^${id}\n`).join(""),
    );
    const amended = new Set(this.#amendments().map(([old]) => old));
    return [...subjectsOf(output)]
      .filter(([id, subject]) => !amended.has(id) && !/^(index|untracked files) on /.test(subject))
      .map(([id, subject]) => `${id.slice(0, 10)} ${subject}`.trim());
  }

  #outsideCheckout(): Promise<GitPath[]> {
    return withFrozen(this.project, this.env, skippedPaths);
  }

  #amendments(): [old: string, next: string][] {
    return headMoves(this.gitDirectory).filter(({ action }) => action.startsWith("commit (amend)"))
      .map(({ from, to }) => [from, to]);
  }

  /** The child has written its config, so this is only for `rev-list`, which runs no program. */
  #git(): Git {
    return Git.at(this.tree, this.env).with({ GIT_DIR: this.gitDirectory });
  }
}

/** A name that is set twice keeps its last value only, or `git config` could not change it. */
function configOf(settings: string[]): string {
  const blocks = new Map(settings.map((setting) => {
    const [, section, name, value = "true"] = /^(\w+)\.(\w+)(?:=(.*))?$/s.exec(setting) ?? [];
    const escaped = value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
    return [`${section}.${name}`, `[${section}]\n${name} = "${escaped}"\n`];
  }));
  return [...blocks.values()].join("");
}
