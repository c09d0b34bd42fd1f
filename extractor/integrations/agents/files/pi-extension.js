// Written by `extractor setup pi`; --undo removes it.
import { execFile } from "node:child_process"

const [program, ...words] = @HOOK@
const options = { maxBuffer: 2 ** 28, timeout: @SECONDS@ * 1000 }

const hook = (event, signal) =>
  new Promise((resolve) => {
    const child = execFile(program, words, { ...options, signal }, (error, reply) => resolve(error ? "" : reply))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })

const blocks = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []))
const callsOf = (message) => blocks(message).filter((block) => block.type === "toolCall")

const turn = (message) => ({
  role: message.role,
  text: blocks(message).flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n"),
  calls: callsOf(message).map((call) => [call.name, call.arguments]),
})

export default function (pi) {
  // This comes after every `tool_result` handler, and never for a call whose result a script reads.
  pi.on("message_end", async ({ message }, context) => {
    if (message.role !== "toolResult") return
    try {
      const all = context.sessionManager.getBranch().flatMap((entry) => entry.message ?? [])
      const request = all.findLastIndex(({ role }) => role === "user")
      const messages = all.slice(Math.max(request, 0)).filter(({ role }) => role !== "toolResult")
      const event = {
        hook_event_name: "message_end",
        tool_name: message.toolName,
        tool_input: messages.flatMap(callsOf).findLast((call) => call.id === message.toolCallId)?.arguments,
        tool_response: message.content,
        session_id: context.sessionManager.getSessionId(),
        can_expand: pi.getActiveTools().some((name) => name === "bash" || name === "powershell"),
        messages: messages.map(turn),
      }
      const reply = await hook(event, context.signal)
      if (reply) return { message: { ...message, content: JSON.parse(reply).output } }
    } catch {} // the output stays as it is
  })
}
