// Posts one event of `pulumi-tpu keep` to a chat. Slack's and Google Chat's incoming webhooks both take `{ text }`.
const { json } = require("node:stream/consumers");

/** In both chats, angle brackets would make a link or a mention. */
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

async function main() {
    const { event, tpu, message } = await json(process.stdin);
    const response = await fetch(process.env.WEBHOOK_URL, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ text: escaped(`${tpu ?? "keep"}: ${event}. ${message}`) }),
    });
    // `keep` logs the exit code of a hook that fails.
    if (!response.ok) process.exitCode = 2;
}

main();
