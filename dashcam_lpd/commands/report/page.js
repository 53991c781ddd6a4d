import { MomentView } from "./moment.js";
import { VehicleList } from "./vehicles.js";
import { byId } from "./words.js";

const { rules, sightings, route } = JSON.parse(byId("data").textContent);
const momentView = new MomentView();
const list = new VehicleList({ rules, onSighting: (seen) => momentView.show(seen) });
list.show(sightings, route);
