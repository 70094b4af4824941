// Writes a tiny llama model that says fixed pieces of text, whatever it is asked.
//
// Its one layer is all zeros, so the next token depends on the last alone. Each piece has a dimension of its own
// in the embedding, and every other token shares dimension 0. The output matrix sends dimension n to piece n + 1.
// A prompt costs one token a byte.

const WIDTH = 64;
const [UINT32, INT32, FLOAT32, BOOL, STRING, ARRAY] = [4, 5, 6, 7, 8, 9];
const ALIGNMENT = 32;

const raw = (array) => Buffer.from(array.buffer);
const u32 = (n) => raw(Uint32Array.of(n));
const u64 = (n) => raw(BigUint64Array.of(BigInt(n)));
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const aligned = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

function typed(value) {
  if (typeof value === "string") return [u32(STRING), string(value)];
  if (typeof value === "boolean") return [u32(BOOL), Buffer.of(Number(value))];
  if (typeof value === "number") {
    return Number.isInteger(value) ? [u32(UINT32), u32(value)] : [u32(FLOAT32), raw(Float32Array.of(value))];
  }
  const [kind, entries] =
    typeof value[0] === "string" ? [STRING, value.map(string)] : [INT32, [raw(Int32Array.from(value))]];
  return [u32(ARRAY), u32(kind), u64(value.length), ...entries];
}

/** GPT-2's alphabet: a printable byte is its own letter, and the others count up from 256. */
function byteLetters() {
  let spare = 256;
  const isPrintable = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return Array.from({ length: 256 }, (_, byte) => String.fromCodePoint(isPrintable(byte) ? byte : spare++));
}

export function scriptedGguf(pieces, { loop = false, context = 8192 } = {}) {
  const letters = byteLetters();
  const spelled = pieces.map((piece) => [...Buffer.from(piece)].map((byte) => letters[byte]).join(""));
  const controls = ["<|im_start|>", "<|im_end|>"];
  // The tokenizer wants at least one merge.
  const vocabulary = [...new Set([...letters, letters[1] + letters[2], ...spelled, ...controls])];
  const [begin, end] = controls.map((token) => vocabulary.indexOf(token));
  const script = spelled.map((token) => vocabulary.indexOf(token));

  const embedding = new Float32Array(vocabulary.length * WIDTH);
  const output = new Float32Array(vocabulary.length * WIDTH);
  for (const token of vocabulary.keys()) embedding[token * WIDTH + script.indexOf(token) + 1] = 1;
  for (const [dimension, token] of [...script, loop ? script[0] : end].entries()) output[token * WIDTH + dimension] = 5;

  const vector = { shape: [WIDTH], data: new Float32Array(WIDTH).fill(1) };
  const square = { shape: [WIDTH, WIDTH], data: new Float32Array(WIDTH * WIDTH) };
  const tensors = Object.entries({
    token_embd: { shape: [WIDTH, vocabulary.length], data: embedding },
    output: { shape: [WIDTH, vocabulary.length], data: output },
    output_norm: vector,
    ...Object.fromEntries(["attn_norm", "ffn_norm"].map((name) => [`blk.0.${name}`, vector])),
    ...Object.fromEntries(
      ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"].map((name) => [
        `blk.0.${name}`,
        square,
      ]),
    ),
  });
  const metadata = Object.entries({
    "general.architecture": "llama",
    "general.file_type": 0,
    "llama.block_count": 1,
    "llama.context_length": context,
    "llama.embedding_length": WIDTH,
    "llama.feed_forward_length": WIDTH,
    "llama.vocab_size": vocabulary.length,
    "llama.attention.head_count": 1,
    "llama.attention.head_count_kv": 1,
    "llama.attention.layer_norm_rms_epsilon": 0.00001,
    "llama.rope.dimension_count": WIDTH,
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": "default",
    "tokenizer.ggml.tokens": vocabulary,
    "tokenizer.ggml.token_type": vocabulary.map((token) => (controls.includes(token) ? 3 : 1)),
    "tokenizer.ggml.merges": [`${letters[1]} ${letters[2]}`],
    "tokenizer.ggml.bos_token_id": begin,
    "tokenizer.ggml.eos_token_id": end,
    "tokenizer.ggml.add_bos_token": false,
  });

  const blobs = tensors.map(([, { data }]) => aligned(raw(data)));
  const offsetOf = (index) => blobs.slice(0, index).reduce((total, blob) => total + blob.length, 0);
  const header = Buffer.concat([
    Buffer.from("GGUF"),
    u32(3),
    u64(tensors.length),
    u64(metadata.length),
    ...metadata.flatMap(([name, value]) => [string(name), ...typed(value)]),
    ...tensors.flatMap(([name, { shape }], index) => [
      string(`${name}.weight`),
      u32(shape.length),
      ...shape.map(u64),
      u32(0),
      u64(offsetOf(index)),
    ]),
  ]);
  return Buffer.concat([aligned(header), ...blobs]);
}
