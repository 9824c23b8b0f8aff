document.body.append("lair");
