// Draws the view that the address names, and again whenever that changes.

import { hasTimes, requests, variants } from './data.js';
import { byId } from './dom.js';
import { currentView } from './address.js';
import { counted } from './counts.js';
import { drawTimeline } from './timeline.js';
import { drawControls, setUpControls } from './controls.js';
import { drawIncidents, reveal, setUpIncidents } from './incidents.js';
import { drawMessages } from './messages.js';
import { drawRequests, slowOf } from './requests.js';
import { drawSlowest } from './slowest.js';
import { drawTotals } from './totals.js';

function draw() {
  const view = currentView();
  const entries = counted(variants, view);
  const calls = counted(requests, view);
  drawControls(view);
  const opened = drawIncidents(view);
  if (hasTimes) drawTimeline(view, entries, calls);
  drawTotals(view, entries, calls);
  drawMessages(view, entries);
  drawRequests(view, calls);
  drawSlowest(view, slowOf(calls).count);
  if (opened) reveal(opened);
}

/** The columns and the ticks depend on the width. A phone changes only its height as it scrolls. */
function redrawOnResize() {
  let width = innerWidth;
  addEventListener('resize', () => {
    if (innerWidth === width) return;
    width = innerWidth;
    const view = currentView();
    drawTimeline(view, counted(variants, view), counted(requests, view));
  });
}

document.body.classList.add('is-scripted');
byId('view').hidden = false;
byId('period').hidden = !hasTimes;
byId('drawing').hidden = !hasTimes;
setUpControls();
setUpIncidents();
addEventListener('popstate', draw);
if (hasTimes) redrawOnResize();
draw();
