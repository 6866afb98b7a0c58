import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readFailure, resumeTime } from "../../lib/capture/limit/failure.ts";
import { readPastedText } from "../../lib/capture/limit/pasted-text.ts";
import { SEEDED, testsOf } from "../support/module-test.ts";

const test = testsOf("capture");

/** A Thursday; 21:00 in Berlin. */
const NOW = "2026-12-31T20:00:00Z";

function resetOf(text, now = NOW, zone = "Europe/Berlin") {
  const at = readPastedText(text, { now: Date.parse(now), zone })?.reset?.at;
  return at === undefined
    ? null
    : new Date(at).toISOString().replace(":00.000Z", "").replace(".000Z", "");
}

test("each kind of spelling gives its instant", () => {
  const cases = {
    "resets 11pm": "2026-12-31T22:00",
    "resets 8am. Today's work is saved": "2027-01-01T07:00",
    "resets 11pm\nPOST /v1/messages": "2026-12-31T22:00",
    "resets 12am": "2026-12-31T23:00",
    "resets at 12:30 p.m.": "2027-01-01T11:30",
    "try again at 2:18\u202fAM.": "2027-01-01T01:18",
    "resets at 23:15": "2026-12-31T22:15",
    "resets at midnight UTC": "2027-01-01T00:00",
    "resets 5pm (America/Argentina/Buenos_Aires)": "2026-12-31T20:00",
    "resets 4pm (Etc/GMT+5)": "2026-12-31T21:00",
    "resets at 9am (UTC+5:30)": "2027-01-01T03:30",
    "resets at 18:00 -0400": "2026-12-31T22:00",
    "resets at 3pm PST": "2026-12-31T23:00",
    "resets tomorrow at 10pm": "2027-01-01T21:00",
    "resets Mon 9am": "2027-01-04T08:00",
    "resets on Thursday at 8pm": "2027-01-07T19:00",
    "resets Jan 2 at 7pm": "2027-01-02T18:00",
    "resets 7pm on January 2nd": "2027-01-02T18:00",
    "resets 2nd of Jan 2027, 19:00": "2027-01-02T18:00",
    "try again at Jan 3rd, 2027 5:13 AM.": "2027-01-03T04:13",
    "will refresh on 1/2/2027, 11:23:21 AM.": "2027-01-02T10:23:21",
    "resets on 02.01.2027 11:00": "2027-01-02T10:00",
    "resets at 2027-01-01T05:00:00+02:00.": "2027-01-01T03:00",
    "regain access on 2027-01-01 at 00:00 UTC.": "2027-01-01T00:00",
    "resets at 1798754400": "2026-12-31T22:00",
    '{"resets_at_ms":1798754400000} resets 11am': "2026-12-31T22:00",
    '{\\"resets_in_seconds\\": 90}': "2026-12-31T20:01:30",
    "Resets in 1h20m9s.": "2026-12-31T21:20:09",
    "try again in 1 day, 2 hours and 3\nminutes": "2027-01-01T22:03",
    "try again in about an hour": "2026-12-31T21:00",
    "Please wait 2.5 mins": "2026-12-31T20:02:30",
    "\nRetry-After: 120": "2026-12-31T20:02",
    "\nretry-after: Thu, 31 Dec 2026 21:30:00 GMT": "2026-12-31T21:30",
    "retry after 7 minutes": "2026-12-31T20:07",
    "\nretryDelayMs: 90000,": "2026-12-31T20:01:30",
    '"quotaResetTimeStamp": "2026-12-31T23:00:00Z"': "2026-12-31T23:00",
    "will reset at 01-02 09:25:00 UTC.": "2027-01-02T09:25",
    "[retrying in 2h 5m attempt #1]": "2026-12-31T22:05",
  };
  for (const [spelling, instant] of Object.entries(cases)) {
    assert.equal(resetOf(`Usage limit reached. ${spelling}`), instant, spelling);
  }
  assert.equal(resetOf("Claude AI usage limit reached|1798754400"), "2026-12-31T22:00");
});

test("no time is guessed", () => {
  const texts = [
    "2026-12-31T23:00:00Z ERROR usage limit reached",
    "[23:00:00] usage limit reached, please wait\n2026-12-31T23:00:01Z exiting",
    "You've hit your 5-hour limit. Try again later.",
    "usage limit reached; resets on 1/5/2027.",
    "usage limit reached; resets 5pm (Mars/Olympus)",
    "usage limit reached; resets 5pm IST",
    "usage limit reached; resets Feb 30, 5pm",
    "usage limit reached; resets at 25:00",
    "429, retrying in 5s\nApproaching usage limit · resets 11pm\nError: 429 Too Many Requests",
  ];
  for (const text of texts) {
    const failure = readFailure(text, { now: Date.parse(NOW), zone: "UTC" });
    assert.deepEqual([failure.kind, failure.reset], ["limit", undefined], text);
  }
});

test("midnight, New Year and daylight saving", () => {
  const at = (time, now) => resetOf(`usage limit reached, resets ${time}`, now);
  assert.equal(at("11:58pm", "2026-12-31T23:02:00Z"), "2026-12-31T22:58");
  assert.equal(at("Dec 31, 11:58pm", "2026-12-31T23:02:00Z"), "2026-12-31T22:58");
  assert.equal(at("8pm", NOW), "2027-01-01T19:00");
  assert.equal(at("8am", "2026-03-28T22:00:00Z"), "2026-03-29T06:00");
  assert.equal(at("2:30am", "2026-03-28T22:00:00Z"), "2026-03-29T01:30");
  assert.equal(at("2:30am", "2026-10-25T00:10:00Z"), "2026-10-25T00:30");
  assert.equal(at("2:30am", "2026-10-25T01:10:00Z"), "2026-10-25T01:30");
});

test("the resume comes 15 s after the reset, a minute more without seconds, within a day", () => {
  const now = Date.parse(NOW);
  const wait = (time) =>
    (resumeTime(readFailure(`usage limit reached, resets ${time}`, { now, zone: "UTC" }), now) -
      now) / 1000;
  assert.deepEqual(["20:10:00", "20:10", "19:55", "in 24h0s", "in 24h1s"].map(wait), [
    615,
    675,
    15,
    86_415,
    NaN,
  ]);
});

test("random instants, written in each spelling and zone, read back", async () => {
  const zones = [
    "UTC",
    "America/St_Johns",
    "Europe/London",
    "Asia/Kathmandu",
    "Australia/Lord_Howe",
    "Pacific/Kiritimati",
  ];
  // Written with Intl, which shares no code with the reader.
  const written = (at, timeZone, options) =>
    new Date(at).toLocaleString("en-US", { timeZone, ...options });
  const clock = { hour: "numeric", minute: "2-digit" };
  const date = { month: "short", day: "numeric" };
  const spellings = [
    (at, zone) => [`${written(at, zone, clock).replace(/\s/, "").toLowerCase()} (${zone})`, "UTC"],
    (at, zone) => [written(at, zone, { ...clock, hourCycle: "h23" }), zone],
    (at, zone) => [written(at, zone, { ...clock, weekday: "long" }), zone],
    (at, zone) => [`${written(at, zone, { ...date, ...clock })} (${zone})`, "Asia/Tokyo"],
    (
      at,
      zone,
    ) => [
      written(at, zone, { ...date, ...clock, year: "numeric" }).replace(/(\d),/, "$1th,"),
      zone,
    ],
    (at, zone) => [written(at, zone, {}), zone],
    (at, zone) => [written(at, zone, { dateStyle: "full", timeStyle: "short" }), zone],
    (at, zone) => [written(at, zone, { ...clock, timeZoneName: "longOffset" }), "UTC"],
    (at, zone) => [new Date(at).toISOString(), zone],
    (at, zone) => [new Date(at).toUTCString(), zone],
    (at, zone) => [String(at / 1000), zone],
    (at, zone, now) => [`in ${Math.floor((at - now) / 36e5)}h${(at - now) / 6e4 % 60}m0s`, zone],
    (at, zone, now) => [`in ${(at - now) / 6e4} minutes`, zone],
  ];
  const minutes = [fc.integer({ min: 0, max: 3 * 525_600 }), fc.integer({ min: 1, max: 22 * 60 })];
  await fc.assert(
    fc.property(
      ...minutes,
      fc.constantFrom(...zones),
      fc.constantFrom(...spellings),
      (start, ahead, zone, spell) => {
        const now = Date.parse("2026-01-01T00:00:00Z") + start * 6e4;
        const at = now + ahead * 6e4;
        // When clocks go back, two instants share a spelling; that has its own test.
        fc.pre(
          [18e5, 36e5].every((shift) => written(at - shift, zone, {}) !== written(at, zone, {})),
        );
        const [text, machineZone] = spell(at, zone, now);
        assert.equal(
          readFailure(`You've hit your limit · resets ${text}`, { now, zone: machineZone }).reset
            ?.at,
          at,
          text,
        );
      },
    ),
    { ...SEEDED, numRuns: 2000 },
  );
});

test("a limit is found at either end of 10 MB of awkward text", () => {
  const message = "usage limit reached, resets in 5m0s";
  for (const filler of ["limit ", "resets 1 ", " ", "9", "session ok\n", "\n"]) {
    const noise = filler.repeat(5e6 / filler.length);
    assert.equal(resetOf(`${noise}\n${message}\n${noise}`), "2026-12-31T20:05", filler);
  }
});

test("a time in the server's zone means no longer a wait than the window that it names", () => {
  const [now, zone] = ["2026-08-23T02:00:00Z", "America/Los_Angeles"];
  const text = "Usage limit reached for 5 hour. Your limit will reset at 2026-08-23 12:00:00";
  assert.equal(resetOf(text, now, zone), "2026-08-23T07:00");
  assert.equal(resetOf(text, now, "Asia/Shanghai"), "2026-08-23T04:00");
  assert.equal(resetOf(`${text} UTC`, now, zone), "2026-08-23T12:00");
});

test("a gateway's or a reseller's limit is read, and an account that is shut out", () => {
  const resets = {
    "Limit reached · resets 11pm (Etc/Unknown)": "2026-12-31T23:00",
    "(429) 已达到使用上限。限额将在 2026-12-31 23:30:00 重置。": "2026-12-31T22:30",
    '{"code":"model_cooldown","reset_seconds":3600}': "2026-12-31T21:00",
  };
  for (const [text, reset] of Object.entries(resets)) assert.equal(resetOf(text), reset, text);
  for (const text of ["Your account is blocked", "API access paused for your account"]) {
    assert.equal(readFailure(text, { now: 0 }).kind, "auth", text);
  }
});
