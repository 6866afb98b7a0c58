/** Where this process runs. Machines and containers can share one state directory. */
import { spawnSync } from "node:child_process";
import process from "node:process";
import * as z from "zod/mini";
import { text } from "../capture/result-fields.ts";
import { once } from "../once.ts";
import { isWindows, SYSTEM_ENVIRONMENT } from "../system/platform.ts";

/** A part that cannot be found out, or that the system does not have, is `null`. */
export const locationSchema = z.object({
  machine: text,
  boot: text,
  /** Pids mean something only within one. */
  processNamespace: text,
  /** A sandbox that ends all of its processes when its command returns. */
  isSandboxed: z.boolean(),
});
export type Location = z.infer<typeof locationSchema>;

/**
 * Each prints `NAME=VALUE` lines. It takes a shell, because Deno lets only `--allow-all` read /proc.
 * Containers from one image share a machine id, so the host's name is part of the machine.
 */
const LINUX = `read -r id </etc/machine-id; read -r name </proc/sys/kernel/hostname
read -r boot </proc/sys/kernel/random/boot_id; read -r init </proc/1/cmdline
printf 'machine=%s\\nboot=%s\\ninit=%s\\nnamespace=' "$name$id" "$boot" "$init"
exec readlink /proc/self/ns/pid`;
/** A Mac's name changes with its network. */
const MACOS = `echo "boot=$(/usr/sbin/sysctl -n kern.bootsessionuuid)"
/usr/sbin/ioreg -rd1 -c IOPlatformExpertDevice | sed -n 's/.*"IOPlatformUUID" = /machine=/p'`;

/** The command line of the namespace's first process. When that exits, the kernel kills the rest. */
const SANDBOX_INIT = /^\S*?(codex-linux-sandbox|bwrap.*--die-with-parent)/;

export const currentLocation = once((): Location => {
  const said = isWindows ? `machine=${process.env.COMPUTERNAME ?? ""}` : ask();
  const field = (name: string): string | null =>
    RegExp(`^${name}=(.+)`, "m").exec(said)?.[1] ?? null;
  return {
    machine: field("machine"),
    boot: field("boot"),
    processNamespace: field("namespace"),
    isSandboxed: SANDBOX_INIT.test(field("init") ?? ""),
  };
});

function ask(): string {
  const script = process.platform === "linux" ? LINUX : MACOS;
  const options = { env: SYSTEM_ENVIRONMENT, encoding: "utf8", timeout: 10_000 } as const;
  return spawnSync("/bin/sh", ["-c", script], options).stdout ?? "";
}

/** Whether `there` is this machine before a restart. */
export function isEarlierBoot(there: Location, here = currentLocation()): boolean {
  return here.machine !== null && there.machine === here.machine && isOtherBoot(there, here);
}

export function isOtherBoot(there: Location, here = currentLocation()): boolean {
  return there.boot !== null && here.boot !== null && there.boot !== here.boot;
}

/** Whether a pid from `there` names the same process here. */
export function sharesProcesses(there: Location, here = currentLocation()): boolean {
  // A boot's id outlasts a change of the host's name.
  const isSameKernel = there.boot === here.boot &&
    (here.boot !== null || there.machine === here.machine);
  return isSameKernel && there.processNamespace === here.processNamespace;
}
