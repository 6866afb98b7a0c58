export const PRODUCT = "harness-subagent";
export const VERSION = "0.2.0";
