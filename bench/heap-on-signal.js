// Loaded into a process with `--expose-gc`. On SIGUSR2, it prints the heap's size after a collection.
process.on("SIGUSR2", () => {
    globalThis.gc();
    console.error(`heap ${process.memoryUsage().heapUsed}`);
});
