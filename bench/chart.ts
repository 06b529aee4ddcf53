import { figure } from "./report.js";
import type { Row } from "./row.js";

const [LEFT, TOP, DECADE, BAR] = [150, 64, 96, 15];
const DECADES = [0.1, 1, 10, 100, 1000, 10_000];

const escapeXml = (text: string): string =>
  text.replace(/[<&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const across = (micros: number): number => Math.round(LEFT + DECADE * Math.log10(micros * 10));
const text = (x: number, y: number, content: string, anchor = "start"): string =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${escapeXml(content)}</text>`;

/** An SVG of the time of one hit, by catalog, on a logarithmic scale. */
export function chart(rows: Row[]): string {
  const of = (work: string): Row[] => rows.filter((row) => row.work === work);
  const series = [
    {
      name: "official listTools()",
      fill: "#8c959f",
      times: of("catalog() hit").map((row) => row.other),
    },
    {
      name: "CachedClient.listTools()",
      fill: "#54aeff",
      times: of("CachedClient.listTools() hit").map((row) => row.ours),
    },
    { name: "catalog()", fill: "#0550ae", times: of("catalog() hit").map((row) => row.ours) },
  ];
  const inputs = of("catalog() hit").map((row) => row.input);
  const rowAt = (index: number): number => TOP + index * BAR * (series.length + 1);
  const bottom = rowAt(inputs.length);
  const marks = [
    text(
      12,
      22,
      "Microseconds for one cache hit in Node, on a logarithmic scale. Shorter is better.",
    ),
    ...DECADES.flatMap((micros) => [
      `<path d="M${across(micros)} ${TOP - 6}V${bottom - 6}" stroke="#d0d7de"/>`,
      text(across(micros), bottom + 10, figure(micros), "middle"),
    ]),
    ...inputs.map((input, index) => text(LEFT - 8, rowAt(index) + 1.7 * BAR, input, "end")),
    ...series.flatMap(({ name, fill, times }, lane) => [
      `<rect x="${LEFT + lane * 180}" y="35" width="11" height="11" fill="${fill}"/>`,
      text(LEFT + lane * 180 + 16, 45, name),
      ...times.flatMap((micros = 0, index) => {
        const y = rowAt(index) + lane * BAR;
        const bar = `<rect x="${LEFT}" y="${y}" width="${across(micros) - LEFT}" height="${BAR - 2}" fill="${fill}"/>`;
        return [bar, text(across(micros) + 4, y + 11, figure(micros))];
      }),
    ]),
  ];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="680" height="${bottom + 22}" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<title>Time of one cache hit, by catalog</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
${marks.join("\n")}
</svg>
`;
}
