// Shows a new invitation, which the server never shows again.

import { $, copy, onActions } from "./common.js";

const isLoopback = (link) => /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/.test(link);

/** Gives the notice that shows it. `mayOpen` is for the host, who may take the seat themselves. */
export function showInvitation(name, role, link, { mayOpen = false } = {}) {
  const notice = $("#invitation").content.firstElementChild.cloneNode(true);
  $("bdi", notice).textContent = name;
  $(".role", notice).textContent = role;
  $(".loopback", notice).hidden = !isLoopback(link);
  if (mayOpen) Object.assign($("a", notice), { href: link, hidden: false });
  $("#invitations").prepend(notice);
  const field = $("input", notice);
  field.value = link;
  field.focus();
  field.select();
  return notice;
}

onActions({ copy: (button) => copy($("input", button.closest(".notice")).value, button) });
