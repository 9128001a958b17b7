// The code blocks of a page. A comment just before a block says `file: NAME`, `needs Google` or `in a clone`.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { root } = require("../../../scripts/lib/conda");

const BLOCK = /^#+ (?<heading>.*)|(?:<!-- (?<note>.*) -->\n\n)?```(?<language>\w+)\n(?<code>[^]*?)```/gm;
/** What a reader fills in, an answer that a test cannot give, and a time that it cannot wait for. */
const STAND_INS = {
    MY_PROJECT: "demo-project",
    "launch --for 7d": "launch",
    "pulumi-tpu launch": "pulumi-tpu launch --yes",
    "--for 7d": "--for 3s",
};

function blocksOf(page) {
    let section;
    return [...readFileSync(join(root, page), "utf8").matchAll(BLOCK)].flatMap(
        ({ groups: { heading, note, ...block } }) => {
            section = heading ?? section;
            return heading ? [] : [{ ...block, page, section, note, file: /^file: (.*)/.exec(note ?? "")?.[1] }];
        },
    );
}

/** The shell script that does what a reader of these blocks would do, without Google. */
function scriptOf(blocks) {
    const steps = blocks.flatMap(({ language, code, note, file }) => {
        if (file) return `cat > ${file} <<'END_OF_FILE'\n${code}END_OF_FILE\n`;
        return language === "sh" && !note ? code : [];
    });
    return Object.entries(STAND_INS).reduce((script, pair) => script.replaceAll(...pair), steps.join(""));
}

module.exports = { blocksOf, scriptOf };
