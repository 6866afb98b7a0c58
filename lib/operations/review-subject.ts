/** What `--review` names, a git revision or a run, and the diff that the reviewer gets of it. */
import fs from "node:fs";
import { join, resolve } from "node:path";
import { FILE } from "../capture/run-directory.ts";
import { explain, Refusal } from "../errors.ts";
import { say, suggest } from "../message.ts";
import type { Material } from "../run/create.ts";
import { recoverIfCut } from "../run/supervisor/recover.ts";
import {
  backgroundOfReview,
  catchUpWith,
  DIFF_LIMIT,
  diffOfTask,
} from "../run/review/submission.ts";
import { findRecord } from "../store/lookup.ts";
import { isOurFile } from "../store/own-files.ts";
import type { Plan } from "../store/plan.ts";
import type { RunRecord } from "../store/record.ts";
import { latestOfTask } from "../store/succession.ts";
import type { Host } from "../system/host.ts";
import { runSecrets } from "../system/run-secrets.ts";
import { quoted } from "../text/display.ts";
import { redact } from "../text/secrets.ts";
import { isRevision, reviewDiff } from "../work/index.ts";

/** Less of an id would be mistaken for a branch such as `1` or `cafe`. */
const PART_OF_ID = /^[\da-f-]{6,}$/;

export interface Subject {
  review: NonNullable<Plan["review"]>;
  project: string;
  title: string;
  /** Masked already. It is empty if nothing differs. */
  diff: string;
  background?: string;
}

/** For a new review. `directory` is the one that `--run` named. */
export async function findSubject(
  host: Host,
  project: string,
  name: string,
  directory: string | undefined,
): Promise<Subject> {
  try {
    const run = await runNamed(host, project, name);
    const subject = run ? await ofRun(host, run) : await ofRevision(host, project, name, directory);
    if (subject.diff !== "") return subject;
    throw new Refusal(
      run
        ? say`the run changed no file, so there is nothing to review; its report:
          ${suggest("status", run.plan.id)}`
        : "nothing has changed since then: give an earlier base",
    );
  } catch (error) {
    throw new Refusal(say`--review ${quoted(name)}: ${explain(error)}`);
  }
}

/** For a review that goes on: the same subject, as it is now. */
export async function renewSubject(
  host: Host,
  project: string,
  { base, isRun }: NonNullable<Plan["review"]>,
): Promise<Subject> {
  try {
    return isRun
      ? await ofRun(host, findRecord(host, base))
      : await ofRevision(host, project, base);
  } catch (error) {
    throw new Refusal(say`what was reviewed (${quoted(base)}) cannot be shown: ${explain(error)}`);
  }
}

export function withSubject(material: Material, subject: Subject | null | undefined): Material {
  if (!subject) return material;
  const background = subject.background ?? material.background;
  return { ...material, background, files: { [FILE.diff]: subject.diff } };
}

async function runNamed(host: Host, project: string, name: string): Promise<RunRecord | undefined> {
  const mayBeRun = name === "last" || PART_OF_ID.test(name) ||
    fs.existsSync(join(resolve(host.cwd, name), FILE.result));
  if (!mayBeRun) return undefined;
  const isInGit = await isRevision(project, host.env, name);
  let run: RunRecord;
  try {
    run = findRecord(host, name);
  } catch (error) {
    if (isInGit) return undefined;
    throw new Refusal(say`there is no such commit, and ${explain(error)}`);
  }
  if (!isInGit) return run;
  throw new Refusal(
    `it is both a git revision and a run: give ${run.plan.id} for the run, or ${name}^0 for git's`,
  );
}

async function ofRun(host: Host, named: RunRecord): Promise<Subject> {
  const { record } = await recoverIfCut(host, latestOfTask(host, named));
  const { id, project, title, readOnly, worktree } = record.plan;
  if (record.phase.is !== "ended") {
    throw new Refusal(say`run ${id} has not ended; first: ${suggest("wait", id)}`);
  }
  if (readOnly && worktree?.throwaway !== false) {
    throw new Refusal(`run ${id} was read-only, so it has no work: name the run that wrote it`);
  }
  const unavailable = (error: unknown): never => {
    throw new Refusal(say`${explain(error)}; to review the project's files, give a git revision`);
  };
  const isCheckStale = await catchUpWith(host, record).catch(unavailable);
  const diff = await diffOfTask(host, record).catch(unavailable);
  return {
    ...masked(host, project, diff, id, true),
    title: `Review of ${title}`,
    background: backgroundOfReview(host, record, { isCheckStale }),
  };
}

async function ofRevision(
  host: Host,
  project: string,
  base: string,
  directory?: string,
): Promise<Subject> {
  const isLeftOut = isOurFile(host, project, directory);
  const diff = await reviewDiff(project, host.env, base, DIFF_LIMIT, isLeftOut);
  return { ...masked(host, project, diff, base, false), title: `Review since ${base}` };
}

function masked(
  { env }: Host,
  project: string,
  patch: string,
  base: string,
  isRun: boolean,
): Omit<Subject, "title"> {
  const diff = redact(patch, runSecrets({ env, project, commands: [] }));
  return { project, diff, review: { base, isRun, isNew: true, isMasked: diff !== patch } };
}
