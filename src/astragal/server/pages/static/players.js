// The Players page: inviting, renaming and revoking, a player's own links, and the webhook.

import "./campaign.js";
import { $, $$, ask, attempt, element, onActions, onSubmit } from "./common.js";
import { showInvitation } from "./invitations.js";
import { api, fetchPart, seat as ownSeat, refresh } from "./seat.js";

const form = $("#invite");
const ownLinks = $("#own-links");
const ROLES = { player: "player", gm: "game master" };

/** Takes a seat's ended invitations off the page, so that nobody copies one. */
function dropInvitations(seat) {
  for (const notice of $$("#invitations > *")) if (notice.dataset.seat === seat) notice.remove();
}

async function show({ player, seat, role, url }) {
  await refresh().catch(() => {}); // the link is never given again, so it must be shown
  showInvitation(player, ROLES[role], url).dataset.seat = seat;
}

async function invite(player, role) {
  const invitation = await api("POST", "invitations", { player, role });
  dropInvitations(invitation.seat);
  await show(invitation);
}

const whatANewLinkDoes = (name) =>
  `It ends every earlier link of ${name}, and opens none of their earlier private messages ` +
  "or private rolls, even to them. Everyone will see that you made it.";

onSubmit(form, async () => {
  const { player, role } = Object.fromEntries(new FormData(form));
  const { name, seat } = await fetchPart(`seat?${new URLSearchParams({ player })}`);
  if (seat === ownSeat) throw { error: "That is you. Below, make a link for another device." };
  const question =
    `This campaign already knows ${name}, so this is a new link to that seat. ` +
    `${whatANewLinkDoes(name)} For someone new, choose another name.`;
  if (seat && !(await ask(question, "Invite to that seat"))) return;
  await invite(seat ?? name, role);
  form.reset(); // the role too, or the next player could be made a game master by oversight
});

async function newLink({ value: seat, dataset: { name } }) {
  const question = `Make a new link for ${name}? ${whatANewLinkDoes(name)}`;
  if (await ask(question, "Make a new link")) attempt(form, () => invite(seat));
}

async function revoke({ value: seat, dataset: { name } }) {
  const outcome =
    seat === ownSeat ? "That is you: you will be locked out." : "Their posts and rolls stay.";
  if (!(await ask(`End every link of ${name}? ${outcome}`, "Revoke"))) return;
  attempt(form, async () => {
    await api("DELETE", `invitations/${seat}`);
    if (seat === ownSeat) return location.assign("/");
    dropInvitations(seat);
    await refresh();
  });
}

async function setName(seat, name) {
  const { player } = await api("POST", `players/${seat}/rename`, { name });
  if (seat === ownSeat) $("#campaign .seat bdi").textContent = player;
  await refresh();
  return player;
}

async function rename({ value: seat, dataset: { name: old } }) {
  const question = `Rename ${old}? They keep their rolls, posts, sheet and links.`;
  const answer = await ask(question, "Rename", { label: "New name", text: old });
  if (!answer) return;
  const undo = () =>
    attempt(form, async () => {
      await setName(seat, old);
      $("#changed").replaceChildren();
      form.elements.player.focus();
    });
  attempt(form, async () => {
    const name = await setName(seat, answer.text);
    const [before, after] = [old, name].map((each) => element("bdi", {}, each));
    const words = element("span", {}, before, " is now ", after, ".");
    const button = element("button", { type: "button", className: "plain", onclick: undo }, "Undo");
    $("#changed").replaceChildren(element("p", { className: "notice row apart" }, words, button));
  });
}

const anotherDevice = () => attempt(ownLinks, async () => show(await api("POST", "links")));

async function endOthers() {
  const question =
    "End all your links but the one that this browser came in by? " +
    "Your other devices will be locked out.";
  if (!(await ask(question, "End them"))) return;
  attempt(ownLinks, async () => {
    const { revoked } = await api("DELETE", "links");
    const outcome = revoked ? "Your other links are ended." : "You had no other link.";
    $("[role=status]", ownLinks).textContent = outcome;
    dropInvitations(ownSeat);
    await refresh();
  });
}

async function setWebhook(form) {
  await api("PUT", "webhook", { url: form.elements.url.value });
  form.reset();
  await refresh();
}

if ($("#webhook")) onSubmit($("#webhook"), () => setWebhook($("#webhook")));
onActions({ newLink, rename, revoke, anotherDevice, endOthers });
