// Sends one reply to an agent as a stream, whether its pieces come one by one from a server or all at once from a check.

import type { ServerResponse } from "node:http";
import type { Listener, Piece } from "../models/model.js";
import { InfraError } from "../models/model.js";
import type { AgentReply, Refusal, StreamWriter } from "./apis/api.js";

/** The headers wait this long for an early error, which can then still have its own status. */
const HEADERS_AFTER_MILLISECONDS = 50;
const KEEP_ALIVE_MILLISECONDS = 500;

export class ReplyStream {
  private readonly sent = { text: "", thinking: "" };
  /** The server's own events have been passed on. */
  private isPassingOn = false;
  /** A call was tried again after some of its pieces had gone out. */
  private wasBroken = false;
  private timer = setTimeout(() => this.write(""), HEADERS_AFTER_MILLISECONDS);

  constructor(
    private readonly response: ServerResponse,
    private readonly writer: StreamWriter,
  ) {
    response.once("close", () => clearTimeout(this.timer));
  }

  readonly listener: Listener = () => {
    this.wasBroken = this.isPassingOn || this.sent.text + this.sent.thinking !== "";
    return this.wasBroken ? () => {} : (piece) => this.take(piece);
  };

  /** It throws an InfraError if the agent has been sent the start of another reply than this. */
  end(reply: AgentReply): void {
    const { text, thinking = "", toolCalls } = reply;
    const { sent, writer } = this;
    if (this.isPassingOn && !this.wasBroken) {
      this.close(writer.passOn?.end ?? "");
      return;
    }
    const goesOn =
      text.startsWith(sent.text) && thinking.startsWith(sent.thinking) && !(this.isPassingOn && toolCalls.length > 0);
    if (this.wasBroken && !goesOn)
      throw new InfraError("cut_stream", "the server broke off a reply that the agent had begun to read");
    const rest = { text: text.slice(sent.text.length), thinking: thinking.slice(sent.thinking.length) };
    this.take(rest);
    this.write("");
    this.close(writer.end(reply));
  }

  /** Returns false if no headers have gone out, so that the error can be an ordinary response. */
  fail(refusal: Refusal): boolean {
    clearTimeout(this.timer);
    if (this.response.headersSent) this.close(this.writer.error(refusal));
    return this.response.headersSent;
  }

  private take(piece: Piece): void {
    const { text, thinking, event } = piece;
    this.sent.text += text;
    this.sent.thinking += thinking;
    if (event !== undefined && this.writer.passOn) {
      this.isPassingOn = true;
      this.write(this.writer.passOn.event(event));
    } else if (text || thinking) {
      this.open();
      this.write(this.writer.piece(piece));
    }
  }

  private open(): void {
    if (this.response.headersSent || this.response.destroyed) return;
    // The last header keeps nginx from buffering the stream.
    this.response.writeHead(200, {
      "content-type": this.writer.contentType,
      "cache-control": "no-cache",
      "x-accel-buffering": "no",
    });
    this.response.write(this.writer.start());
    clearTimeout(this.timer);
    this.timer = setInterval(() => this.response.write(this.writer.keepAlive), KEEP_ALIVE_MILLISECONDS);
  }

  private write(text: string): void {
    if (this.response.writableEnded) return;
    this.open();
    this.timer.refresh();
    this.response.write(text);
  }

  private close(text: string): void {
    clearTimeout(this.timer);
    this.response.end(text);
  }
}
