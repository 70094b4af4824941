// The environment of an agent's process. Every usual client finds the endpoint there, and none finds a real key.
import type { Address } from "./agent-context.js";

/** The endpoint needs no key, but most clients refuse to start without one. */
const DUMMY_KEY = "chaingrade";

/** With one of these, a client that goes past the endpoint would send the documents to a provider, at the user's cost. */
const PROVIDER_KEY =
  /^(AI_GATEWAY|ANTHROPIC|AWS_BEARER|AZURE|AZURE_AI|AZURE_OPENAI|CEREBRAS|CHAINGRADE|CLAUDE_CODE|CO|COHERE|DASHSCOPE|DEEPINFRA|DEEPSEEK|FIREWORKS|FIREWORKS_AI|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|GROK|GROQ|HF|HUGGING_?FACE|HUGGING_?FACE_?HUB|LITELLM|MISTRAL|MOONSHOT|NVIDIA|OLLAMA|OPENAI|OPENROUTER|PERPLEXITY|PPLX|REPLICATE|SAMBANOVA|TOGETHER|TOGETHER_?AI|VOYAGE|XAI)_((API|ADMIN|AUTH|OAUTH|AD)_)?(KEY|TOKEN)(_BEDROCK)?$/i;

/** The variables from which the usual clients take their server's address. */
export function addressVariables({ baseURL, ollamaHost }: Address): Record<string, string> {
  return {
    OPENAI_BASE_URL: baseURL,
    OPENAI_API_BASE: baseURL,
    ANTHROPIC_BASE_URL: ollamaHost,
    ANTHROPIC_API_BASE: ollamaHost,
    ANTHROPIC_API_URL: ollamaHost,
    OLLAMA_HOST: ollamaHost,
    OLLAMA_API_BASE: ollamaHost,
    OLLAMA_BASE_URL: baseURL,
  };
}

/** What differs from chaingrade's own environment. `keys` names the variables that the definition asks to keep. */
export function agentEnvironment(address: Address, keys: readonly string[] = []): Record<string, string | undefined> {
  const noProxy = [process.env.NO_PROXY ?? process.env.no_proxy, "127.0.0.1"].filter(Boolean).join(",");
  const withheld = Object.keys(process.env).filter((name) => PROVIDER_KEY.test(name));
  return {
    ...Object.fromEntries(withheld.map((name) => [name, undefined])),
    OPENAI_API_KEY: DUMMY_KEY,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    ...Object.fromEntries(keys.map((name) => [name, process.env[name]])),
    ...addressVariables(address),
    // OpenAI's Agents SDK would post every prompt and reply to its maker.
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    NO_PROXY: noProxy,
    no_proxy: noProxy,
    PYTHONUTF8: "1",
  };
}
