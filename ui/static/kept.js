// What this tab remembers through a reload. Assigning to a field stores it.

const fields = {
  token: "", // the only key to the chat on the server
  run: "", // the start of the server that gave the token
  photo: null,
  view: null,
  outbox: [],
  draft: "",
  edits: {}, // of the explanation, not yet sent
  settings: null,
};
const slot = (name) => `convqa:${location.pathname}:${name}`;

/** A browser can refuse storage to a framed page. The chat then lasts until a reload. */
function ifAllowed(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

for (const name in fields) {
  fields[name] = ifAllowed((storage) => JSON.parse(storage.getItem(slot(name)))) ?? fields[name];
}

export const kept = new Proxy(fields, {
  set(_, name, value) {
    fields[name] = value;
    ifAllowed((storage) => storage.setItem(slot(name), JSON.stringify(value)));
    return true;
  },
});
