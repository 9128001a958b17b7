// Runs the demo's training job, and draws what it printed as docs/demo.svg.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const escape = require("lodash/escape");
const truncate = require("lodash/truncate");
const { playJob } = require("./demo-job");
const { root } = require("./lib/conda");

const [COLUMNS, CHAR_WIDTH, LINE_HEIGHT, MARGIN] = [132, 7.25, 17, 16];
const COLOURS = [
    [/^\$ /, "#ffffff"],
    [/^(Started an|The) emulator/, "#8b949e"],
    [/\[(lost|queued)\]/, "#e3b341"],
    [/\[(recovered|done|destroyed)\]| created |: succeeded/, "#56d364"],
    [/^/, "#c9d1d9"],
];

/** Pulumi's steps under way and its summary, and most of the job's steps. */
const LEFT_OUT = /^\s*$| creating |pulumi:Stack|^(Updating|Resources|Duration)|\+ \d+ created|^step (?!\d*[05]0:)/;

function svgOf(lines) {
    const [width, height] = [Math.ceil(COLUMNS * CHAR_WIDTH) + 2 * MARGIN, lines.length * LINE_HEIGHT + 2 * MARGIN];
    const texts = lines.map((line, index) => {
        const [, fill] = COLOURS.find(([pattern]) => pattern.test(line));
        const y = MARGIN + 12 + index * LINE_HEIGHT;
        return `<text x="${MARGIN}" y="${y}" fill="${fill}" xml:space="preserve">${escape(truncate(line, { length: COLUMNS }))}</text>`;
    });
    return [
        `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="monospace" font-size="12">`,
        `<rect width="${width}" height="${height}" rx="8" fill="#0d1117"/>`,
        ...texts,
        "</svg>\n",
    ].join("\n");
}

async function main() {
    const lines = [];
    await playJob((text) => {
        console.log(text);
        if (!LEFT_OUT.test(text)) lines.push(text);
    });
    writeFileSync(join(root, "docs/demo.svg"), svgOf(lines));
}

main().catch((error) => {
    console.error(error);
    process.exitCode = 1;
});
