// This much must run on any Node, so that an old one is told so.
if (parseInt(process.versions.node, 10) < 20) {
    console.error("The pulumi-tpu plugin needs Node.js 20 or later, and found " + process.version + " on PATH.");
    process.exit(1);
}

require("../dist/plugin").main();
