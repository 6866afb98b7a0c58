export const PRODUCT = "harness-subagent";
export const VERSION = "0.3.0";
