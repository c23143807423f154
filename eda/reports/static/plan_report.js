// The report of a campaign.

document.body.append(html("main", html("h1", DATA.title), planCards(DATA)));
