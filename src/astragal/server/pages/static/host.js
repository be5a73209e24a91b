// The host's page: its link becomes a cookie, and its forms give game masters' invitations.

import { $, attempt, onActions, parse, request, withConsent } from "./common.js";
import { showInvitation } from "./invitations.js";

const listCampaigns = async () =>
  $("#campaigns").replaceWith($("#campaigns", parse(await request("GET", "/host"))));

const start = (seat) => request("POST", "/host/parts/campaigns", seat);

/** Asks first, if the link would take a seat from someone. */
const invite = (seat) =>
  withConsent(
    (confirmed) => request("POST", "/host/parts/invitations", { ...seat, confirmed }),
    (fault) => fault.status === 409 && fault.error,
    "Make the link",
  );

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.elements.gm) return;
  event.preventDefault();
  attempt(form, async () => {
    const seat = Object.fromEntries(new FormData(form));
    try {
      const { url } = (await (form.id === "start" ? start(seat) : invite(seat))) ?? {};
      if (!url) return;
      form.reset();
      showInvitation(seat.gm, `game master of ${seat.campaign}`, url, { mayOpen: true });
    } finally {
      // After a lost answer the campaign may exist, and its link is then made from the list.
      if (form.id === "start") await listCampaigns().catch(() => {});
    }
  });
});

const changeSeat = (path, body) =>
  attempt($("#host"), async () => {
    await request("POST", `/host/parts/${path}`, body);
    location.reload();
  });

function followLink() {
  const token = /token=([0-9a-f]*)/.exec(location.hash)?.[1];
  if (token === undefined) return;
  history.replaceState(null, "", location.pathname);
  changeSeat("sign-in", { token });
}

onActions({ signOut: () => changeSeat("sign-out") });
addEventListener("hashchange", followLink);
followLink();
