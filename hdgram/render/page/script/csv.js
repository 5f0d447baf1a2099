// The picked rows as a file that no spreadsheet will run.
import { element } from "./dom.js";
/** @import { Selection } from "./selection.js" */

/** @param {string | null} value */
function csvCell(value) {
  const text = (value ?? "").replaceAll("\u200b", "");
  const isFormula = /^\s*[=+\-@＝＋－＠]/.test(text) && !Number.isFinite(Number(text));
  return isFormula || /[",;\t\r\n]/.test(text)
    ? `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`
    : text;
}

/** @param {Selection} selection @param {number} origin */
export function saveCsv(selection, origin) {
  const titles = [...new Set(selection.cloudsOf(origin).flatMap((cloud) => cloud.titles()))];
  const places = new Map(
    selection.cloudsOf(origin).map((cloud) => [
      cloud,
      titles.map((title) => cloud.titles().indexOf(title)),
    ]),
  );
  const lines = [titles.map(csvCell).join(",")];
  const clouds = selection.cloudsOf(origin);
  selection.each(origin, (first, row) => {
    const cells = titles.map(() => "");
    for (const cloud of clouds) {
      const own = cloud === first ? row : cloud.find(first.ids[row]);
      const values = own < 0 ? [] : cloud.values(own);
      places.get(cloud)?.forEach((place, j) => cells[j] ||= csvCell(values[place]));
    }
    lines.push(cells.join(","));
  });
  // The mark at the start tells Excel that this is UTF-8.
  const href = URL.createObjectURL(
    new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }),
  );
  element("a", { href, download: "selection.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
