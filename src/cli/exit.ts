/** Ends the process once the stream has written what it holds. A call or a handshake that hangs would keep the process alive. */
export function exitAfter(stream: NodeJS.WriteStream, code: number): void {
    stream.write("", () => process.exit(code));
}
