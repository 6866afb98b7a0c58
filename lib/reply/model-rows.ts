import { spokenNames } from "../registry/model-names.ts";
import type { Model } from "../registry/model.ts";

/** The model table with its heading, for the terminal and for references/models.md. */
export function modelRows(models: readonly Model[]): string[][] {
  const price = (usd: number | null): string => usd === null ? "-" : `$${usd}`;
  return [
    ["CLI", "Id", "Names", "Efforts", "In/Mtok", "Out/Mtok"],
    ...models.map((model) => [
      model.cli,
      model.id,
      spokenNames(model, models).join(", ") || "-",
      model.efforts.join(", ") || "-",
      price(model.usd_per_mtok_in),
      price(model.usd_per_mtok_out),
    ]),
  ];
}
