// The built plugin with a constructor that registers nothing. The resource's name says how it behaves.
const pulumi = require("@pulumi/pulumi");
const { runPlugin } = require("../../dist/provider/pulumi/plugin");

function declare(name) {
    if (name === "stray") setTimeout(() => Promise.reject(new Error("a stray rejection")), 10);
    if (name === "slow")
        return { urn: pulumi.output(new Promise((resolve) => process.stdin.once("data", () => resolve(name)))) };
    return { urn: pulumi.output(["stray", "pending"].includes(name) ? new Promise(() => {}) : name) };
}

void runPlugin({ "tpu:index:Stub": declare });
