/** The user's settings for gemini, as far as a launch depends on them. */
import { dirname, join, sep } from "node:path";
import process from "node:process";
import * as z from "zod/mini";
import { Refusal } from "../../../errors.ts";
import { once } from "../../../once.ts";
import { quoted } from "../../../text/display.ts";
import { parseJsonWithComments } from "../../../text/json.ts";
import type { Environment, LaunchRequest } from "../../adapter.ts";
import { flag, loose, text } from "../../events.ts";

const settingsSchema = once(() => {
  const texts = loose(z.array(z.string()));
  return z.object({
    policyPaths: texts,
    adminPolicyPaths: texts,
    security: loose(z.object({ auth: loose(z.object({ selectedType: text })) })),
    telemetry: loose(z.object({ enabled: flag })),
    tools: loose(z.object({ exclude: texts, core: texts })),
    context: loose(z.object({ fileFiltering: loose(z.object({ customIgnoreFilePaths: texts })) })),
  });
});
export type GeminiSettings = Partial<z.infer<ReturnType<typeof settingsSchema>>>;

const READING_TOOLS = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"];
const SYSTEM_FOLDERS: Record<string, string> = {
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
};

export function ownFolder(home: string, { GEMINI_CLI_HOME }: Environment): string {
  return join(GEMINI_CLI_HOME || home, ".gemini");
}

export function parseSettings(json: string): GeminiSettings {
  return parseJsonWithComments(json, settingsSchema()) ?? {};
}

/** gemini reads those of its working folder alone. */
function projectSettingsFile({ projectFolders, cwd }: LaunchRequest): string {
  return join(projectFolders.at(-1) ?? cwd, ".gemini", "settings.json");
}

/** The user's, the project's and the system's. */
export function allSettings(request: LaunchRequest): GeminiSettings[] {
  const { settings, environment, files } = request.user;
  const system = SYSTEM_FOLDERS[process.platform] ?? "/etc/gemini-cli";
  const others = [
    projectSettingsFile(request),
    environment.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(system, "settings.json"),
    environment.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(system, "system-defaults.json"),
  ];
  return [settings, ...others.map(files.text)].map(parseSettings);
}

/**
 * The tools that the project's settings take away. A read-only run does not load those settings,
 * since they can start programs, so it is refused if they restrict it in a way that no flag repeats.
 */
export function projectBans(request: LaunchRequest): string[] {
  const [path, { files, settings }] = [projectSettingsFile(request), request.user];
  const [project, own] = [files.text(path), settings].map(parseSettings);
  const loginOf = (each?: GeminiSettings): string | undefined => each?.security?.auth?.selectedType;
  const lost = files.text(path) === settings ? undefined : Object.entries({
    "choice of login": (loginOf(project) ?? loginOf(own)) !== loginOf(own),
    "files to ignore": project?.context?.fileFiltering?.customIgnoreFilePaths?.length,
  }).find(([, isSet]) => isSet)?.[0];
  if (lost === undefined) {
    const { exclude = [], core = READING_TOOLS } = project?.tools ?? {};
    return [...exclude, ...READING_TOOLS.filter((tool) => !core.includes(tool))];
  }
  throw new Refusal(
    `a read-only run cannot keep the ${lost} in ${quoted(path)}: move that to your own ` +
      "settings for gemini, or use another CLI",
  );
}

/** Whether the user has told gemini to trust the project. The rule with the longest path decides. */
export function trustsProject({ projectFolders, user }: LaunchRequest): boolean {
  const file = user.environment.GEMINI_CLI_TRUSTED_FOLDERS_PATH ||
    join(ownFolder(user.home, user.environment), "trustedFolders.json");
  const rules = parseJsonWithComments(user.files.text(file), z.record(z.string(), z.string()));
  const project = `${projectFolders.at(-1)}${sep}`;
  const [deciding] = Object.entries(rules ?? {})
    .filter(([path, level]) =>
      project.startsWith(join(level === "TRUST_PARENT" ? dirname(path) : path, sep))
    )
    .sort(([a], [b]) => b.length - a.length);
  return deciding?.[1].startsWith("TRUST_") ?? false;
}
