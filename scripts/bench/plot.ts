import { formatNumber, type Row, type Target } from './results.ts';

const [WIDTH, LABEL_WIDTH, RIGHT_MARGIN, TOP, ROW_HEIGHT] = [920, 370, 60, 64, 19];
const TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100];
const [MIN_ADVANTAGE, MAX_ADVANTAGE] = [0.4, 130];
const COLOURS = { better: '#2b7a9e', worse: '#d1603d', grid: '#dddddd', text: '#222222' };

/** Turns a ratio so that more is better, whichever way its figure counts. */
function advantage(ratio: number, target: Target): number {
  return 'atMost' in target ? 1 / ratio : ratio;
}

function position(times: number): number {
  const clamped = Math.min(Math.max(times, MIN_ADVANTAGE), MAX_ADVANTAGE);
  const share = Math.log(clamped / MIN_ADVANTAGE) / Math.log(MAX_ADVANTAGE / MIN_ADVANTAGE);
  return Math.round(LABEL_WIDTH + share * (WIDTH - LABEL_WIDTH - RIGHT_MARGIN));
}

function text(x: number, y: number, content: string, anchor = 'start'): string {
  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${content}</text>`;
}

function verticalLine(x: number, top: number, bottom: number, colour: string): string {
  return `<path d="M${x} ${top}V${bottom}" stroke="${colour}"/>`;
}

function bar(title: string, ratio: number, target: Target, index: number): string[] {
  const y = TOP + index * ROW_HEIGHT;
  const times = advantage(ratio, target);
  const [even, end] = [position(1), position(times)];
  const fill = times >= 1 ? COLOURS.better : COLOURS.worse;
  return [
    text(LABEL_WIDTH - 6, y + 11, title, 'end'),
    `<rect x="${Math.min(even, end)}" y="${y + 1}" width="${Math.abs(end - even)}" height="12" fill="${fill}"/>`,
    text(Math.max(even, end) + 5, y + 11, `${formatNumber(times)}×`),
  ];
}

/** A bar for each ratio whose target says which way is better, on a logarithmic scale. */
export function plotRatios(rows: readonly Row[]): string {
  const judged = rows.flatMap(({ system, title, ratio, target }) =>
    system === 'kafka-4' && ratio !== undefined && target ? [{ title, ratio, target }] : [],
  );
  const bottom = TOP + judged.length * ROW_HEIGHT;
  const heading = 'How many times better than Kafka. A red bar is worse than Kafka.';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 10}" font-family="sans-serif" font-size="12" fill="${COLOURS.text}">`,
    '<rect width="100%" height="100%" fill="white"/>',
    text(LABEL_WIDTH, 24, heading),
    ...TICKS.flatMap((tick) => [
      verticalLine(position(tick), TOP - 8, bottom, COLOURS.grid),
      text(position(tick), TOP - 14, `${tick}×`, 'middle'),
    ]),
    ...judged.flatMap(({ title, ratio, target }, index) => bar(title, ratio, target, index)),
    '</svg>\n',
  ].join('\n');
}
