// Wine's wmic has no CreationDate. This stand-in, compiled by Bun, prints the three columns that
// Windows' own does, from the real process table.
import { dlopen, ptr } from "bun:ffi";

const { symbols: kernel } = dlopen("kernel32.dll", {
  K32EnumProcesses: { args: ["ptr", "u32", "ptr"], returns: "i32" },
  OpenProcess: { args: ["u32", "i32", "u32"], returns: "u64" },
  GetProcessTimes: { args: ["u64", "ptr", "ptr", "ptr", "ptr"], returns: "i32" },
});
const { symbols: native } = dlopen("ntdll.dll", {
  NtQueryInformationProcess: { args: ["u64", "u32", "ptr", "u32", "ptr"], returns: "i32" },
});
const QUERY_INFORMATION = 0x400;
const MS_FROM_1601_TO_1970 = 11_644_473_600_000;

const [pids, size] = [new Uint32Array(4096), new Uint32Array(1)];
kernel.K32EnumProcesses(ptr(pids), pids.byteLength, ptr(size));
console.log("CreationDate  ParentProcessId  ProcessId");
for (const pid of pids.subarray(0, size[0] / 4)) {
  const handle = kernel.OpenProcess(QUERY_INFORMATION, 0, pid);
  const [times, basics] = [new BigUint64Array(4), new BigUint64Array(6)];
  if (!kernel.GetProcessTimes(handle, ...[0, 8, 16, 24].map((offset) => ptr(times, offset)))) {
    continue;
  }
  native.NtQueryInformationProcess(handle, 0, ptr(basics), basics.byteLength, null);
  const created = new Date(Number(times[0] / 10_000n) - MS_FROM_1601_TO_1970);
  console.log(`${created.toISOString().replace(/[-T:Z]/g, "")}000+000  ${basics[5]}  ${pid}`);
}
