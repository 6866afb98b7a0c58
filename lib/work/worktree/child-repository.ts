/**
 * The repository in a worktree. It is the child's own: it can read the project's history, but has
 * its own index, refs, stash and config, and no remote.
 */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { linkStatus, readRegularFile, remove, writeAtomically } from "../../system/files.ts";
import type { Environment } from "../../system/platform.ts";
import { oneLine } from "../../text/display.ts";
import type { Files } from "../snapshot/entry.ts";
import { Git } from "../git/git.ts";
import { type GitPath, nulSeparated } from "../git/paths.ts";
import { copyIndex, freeze, inTemporaryFolder, privateGit } from "../git/private-git.ts";
import { MB } from "../snapshot/read-files.ts";
import type { Repository } from "../git/repository.ts";

/** Its blobs hold the files as they are on disk, so a filter would garble them. */
export const NO_FILTERS = "\n* -filter\n";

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
  readonly gitDirectory: string;

  constructor(
    readonly tree: string,
    private readonly project: Repository,
    private readonly env: Environment,
  ) {
    this.gitDirectory = join(tree, ".git");
  }

  /** False in a worktree of 0.1.0, and where the child has removed it. */
  get exists(): boolean {
    return linkStatus(this.gitDirectory)?.isDirectory() === true;
  }

  /** It borrows the objects in `lender`, and those of the project. */
  create(refs: Refs, lender: string): void {
    const { gitDirectory, project } = this;
    freeze(project, gitDirectory, [lender]);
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

  /**
   * Commits these files as they are on disk, if that changes anything, and returns the last commit.
   * `git` is one of ours, with the index to use.
   */
  async commit(git: Git, files: Files, parent: string | null, message: string): Promise<string> {
    const own = git.with({ GIT_OBJECT_DIRECTORY: join(this.gitDirectory, "objects") }, IDENTITY);
    if (files.size === 0 && parent) return parent;
    const update = (options: string[], exists: boolean): Promise<unknown> => {
      const paths = [...files.keys()].filter((path) => Boolean(files.get(path)) === exists).sort();
      return own.run(["update-index", "-z", ...options, "--stdin"], nulSeparated(paths));
    };
    await update(["--force-remove"], false);
    await update(["--add", "--replace"], true);
    const tree = await own.line(["write-tree", "--missing-ok"]);
    if (parent && tree === await own.line(["rev-parse", `${parent}^{tree}`])) return parent;
    const commit = await own.line([
      "commit-tree",
      ...parent ? ["-p", parent] : [],
      "-m",
      message,
      tree,
    ]);
    const head = fs.readFileSync(join(this.gitDirectory, "HEAD"), "utf8");
    const ref = join(this.gitDirectory, /^ref: (refs\/.*)/.exec(head)?.[1] ?? "HEAD");
    fs.mkdirSync(dirname(ref), { recursive: true });
    writeAtomically(ref, `${commit}\n`);
    return commit;
  }

  takeIndex(from: string): void {
    remove(join(this.gitDirectory, "index"));
    copyIndex(from, this.gitDirectory);
  }

  /** Files that the child added in spite of an ignore rule. */
  forcedFiles(linkedDirectory?: string): Promise<GitPath[]> {
    const gitDirectory = !this.exists && linkedDirectory || this.gitDirectory;
    return inTemporaryFolder((folder) => {
      freeze({ ...this.project, gitDirectory }, folder);
      const list = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
      // With a wrecked index such files are named as ignored, and not lost.
      return privateGit(this.env, folder, this.tree, this.project).list(list).catch(() => []);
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
    return Array.from(output.matchAll(/^commit (\w+)$(?:\n(?!commit \w{40})(.*))?/gm))
      .filter(([, id = "", subject = ""]) =>
        !amended.has(id) && !/^(index|untracked files) on /.test(subject)
      )
      .map(([, id = "", subject = ""]) => `${id.slice(0, 10)} ${oneLine(subject, 72)}`.trim());
  }

  #amendments(): [old: string, next: string][] {
    const log = readRegularFile(join(this.gitDirectory, "logs", "HEAD"), 16 * MB);
    const moves = log.state === "read" ? log.bytes.toString() : "";
    const amends = moves.matchAll(/^(\w+) (\w+) .*\tcommit \(amend\)/gm);
    return Array.from(amends, ([, old = "", next = ""]) => [old, next]);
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
