test("the root stack buys no TPU for a project that only the environment names", async () => {
    process.env.GOOGLE_PROJECT = "someones-real-project";

    await expect(import("../stack")).rejects.toThrow("pulumi config set project");
});
