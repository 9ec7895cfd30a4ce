// The server words its errors for a program's author. These are the same in words for a person.

/** What the page calls each of the server's arguments. */
const NAMES = {
  matching: "The phrase",
  text: "The text",
  query: "The query",
  around: "The name",
  subject: "The subject",
  predicate: "The predicate",
  object: "The object",
  scope: "The scope's name",
  user_id: "The user's name",
  as_of: "The date in “As of”",
  max_tokens: "The number in “Tokens”",
  timestamp: "The date",
  valid_until: "The end date",
  expires_at: "The end date",
  at: "The date",
  due: "The date",
};
const GONE = "That record is no longer there. It may have been erased.";

/** The first whose pattern the message has is used. It is given the field's name, and the groups. */
const REWORDINGS = [
  [/^\w+ is empty\.|at least 1 character/, (name) => `${name} is empty. Type something first.`],
  [
    /(?:is too long: .* the limit is|at most) ([\d,]*\d)(?:\.| characters)/,
    (name, most) => `${name} is too long. It can have ${most} characters.`,
  ],
  [/^(?:Unreadable|Ambiguous) /, (name) => `${name} cannot be read. Choose it again.`],
  [/^Say what to forget/, () => "The phrase is empty. Type something first."],
  [/^A triple needs/, () => "Fill in the subject, the predicate and the object, or none of them."],
  [/has no (?:memory|record) with the id/, () => GONE],
  [/was already corrected/, () => "That memory has been corrected since. Open its newer wording."],
  [/is already closed/, () => "That memory has already ended. Undo reopens it."],
  [/^That memory is closed/, () => "That memory has ended. Pin what took its place, or Undo first."],
  [/^There is nothing to undo/, () => "There is nothing to undo. It may have been undone already."],
  [
    /^It replaced a memory of (\S+),/,
    (_, day) => `It replaced a memory of ${day}, so it cannot begin earlier. Correct that one first.`,
  ],
  [/needs a chat model/, () => "This needs a chat model. Start the server with --model."],
  [/^This caller may reach only the user (.*)\.$/, (_, user) => `This key is only for ${user}.`],
];

const BY_STATUS = {
  413: "That is too much to send at once. Shorten it.",
  429: "The server has had too many requests. Wait a minute, and try again.",
  500: "The server failed, through no fault of yours. Its log says where.",
};

/** @param fault The server's JSON, or `null` if it sent none, as a proxy in front of it may not. */
export function inWords(status, fault) {
  if (BY_STATUS[status]) return BY_STATUS[status];
  if (!fault?.message) return `The server's answer cannot be read (status ${status}). Try again.`;
  const { message, field } = fault;
  for (const [pattern, reword] of REWORDINGS) {
    const found = message.match(pattern);
    if (found) return reword(NAMES[field] ?? "A value", ...found.slice(1));
  }
  // The page's own controls give no malformed value, so one that is left came with the address.
  if (field && (message.startsWith(`${field}: `) || message.startsWith(`${field} must be`))) {
    return `${NAMES[field] ?? "Part of this page's address"} is not valid. Change it, and try again.`;
  }
  return message.replaceAll("`", "");
}
