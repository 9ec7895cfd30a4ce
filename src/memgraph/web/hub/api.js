export const session = { user: null };

export class Locked extends Error {}

async function request(route, query, options) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries({ user_id: session.user, ...query })) {
    if (value != null && value !== "") parameters.set(name, value);
  }
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.secret) headers.Authorization = `Bearer ${sessionStorage.secret}`;
  const reply = await fetch(`/v1/${route}?${parameters}`, { headers, ...options }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  const body = await reply.json();
  if (!reply.ok) throw new (reply.status === 401 ? Locked : Error)(body.message);
  return body;
}

export const get = (route, query = {}) => request(route, query, {});
export const post = (route, body = {}) =>
  request(route, {}, { method: "POST", body: JSON.stringify(body) });
