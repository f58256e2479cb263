//! What a user must know beside a result: the settings that did nothing, and what was made up.

use swarmfloor_base::params::{Param, Params};
use swarmfloor_fleet::params::{
    AISLE_WIDTH, BREAKDOWN_EVERY, CHARGERS, CLOSURE_DELAY, CLOSURES, DROP_OFF_TIME, FLOOR_FILL,
    LOADS_RETURN, LOOKAHEAD, MOTION, ORDER_RATE, PICK_UP_TIME, RACK_LENGTH, REPAIR_TIME, ROBOT,
    SERVICE_LEVEL, SPEED, TURN_TIME, TURNS, WAREHOUSE,
};
use swarmfloor_map::settings::{
    DRAWING_SCALE, HAIRLINES, LAYERS, LEVEL, PAGE, RESOLUTION, ROBOT_WIDTH, SPEED_MASK,
    SPEED_MASK_BASE, SPEED_MASK_GIVES, SPEED_MASK_MULTIPLIER, STATION_COLOURS, STRAYS, SVG_SCALE,
    UNITS,
};
use swarmfloor_map::{self as map, Vector, mapf};

use super::{Setup, Source, fleet, lab, nbody};

/// Both need the setup's `floor` to be the one that is run on.
impl Setup {
    /// A warning for each parameter that is not at its default, and has no effect here.
    pub fn ignored_settings(&self) -> Vec<String> {
        let ignored = self.idle_parameters().into_iter();
        let count = (self.kind.name == lab::KIND.name && self.agents.is_some())
            .then(|| "the number of agents has no effect, since the lab has none".to_owned());
        let operations = &self.operations;
        let has_work = !operations.robots.is_empty()
            || !operations.closures.is_empty()
            || self.order_file.is_some();
        let work = (has_work && self.kind.name != fleet::KIND.name).then(|| {
            "types of robot, orders and closures have no effect, since only the fleet has them"
                .to_owned()
        });
        let is_generating = self.order_file.is_none() && self.params.number(&ORDER_RATE) > 0.0;
        let profile = (!operations.profile.is_empty() && !is_generating).then(|| {
            "the orders' profile has no effect, since no orders are generated; set order_rate"
                .to_owned()
        });
        let has_lifts = self
            .floor
            .as_ref()
            .is_some_and(|floor| !floor.lifts.is_empty());
        let lifts = (has_lifts && self.kind.name != fleet::KIND.name)
            .then(|| "lifts have no effect, since only the fleet rides them".to_owned());
        ignored
            .chain(count)
            .chain(work)
            .chain(profile)
            .chain(lifts)
            .collect()
    }

    /// What the program chose in place of the user: the stations, or the whole warehouse.
    pub fn invented(&self) -> Option<String> {
        let floor = self.floor.as_ref()?;
        if self.has_generated_warehouse() {
            let [width, height] = floor.size();
            return Some(format!(
                "the warehouse and its stations were generated to suit the fleet: {width} × \
                 {height} m"
            ));
        }
        if self.order_file.is_some() && self.kind.name == fleet::KIND.name {
            let names = floor.generated_stations().join(", ");
            return (!names.is_empty()).then(|| {
                format!("only an order that names one, or names no drop-off, uses these generated stations: {names}")
            });
        }
        floor
            .generated_note()
            .filter(|_| self.has_stations_in_use())
    }

    /// A problem has its own tasks, and the lab only blurs.
    pub(crate) fn has_stations_in_use(&self) -> bool {
        !self.is_fleet_problem() && self.kind.name != lab::KIND.name
    }

    fn is_fleet_problem(&self) -> bool {
        self.kind.name == fleet::KIND.name && self.source.file().is_some_and(mapf::is_problem)
    }

    fn has_generated_warehouse(&self) -> bool {
        self.source == Source::Default
            && self
                .floor
                .as_ref()
                .is_some_and(|floor| !floor.provenance.is_imported)
    }

    fn idle_parameters(&self) -> Vec<String> {
        let (params, file): (&Params, _) = (&self.params, self.source.file());
        let (is_problem, is_generated) = (self.is_fleet_problem(), self.has_generated_warehouse());
        let is_picture = self.kind.name == lab::KIND.name && self.floor.is_none();
        let has_choice = self.source == Source::Default
            && (self.edits.is_empty() || params.choice(&WAREHOUSE) != "generated");
        let turns = params.flag(&TURNS);
        let of_the_picture: Vec<_> = map::PARAMS
            .iter()
            .copied()
            .filter(|param| *param != ROBOT_WIDTH)
            .collect();
        let mut of_no_building = of_the_picture.clone();
        of_no_building.retain(|param| *param != RESOLUTION);
        let (not_for_the_format, format) = idle_for(file.and_then(Vector::of));
        let types = if self.kind.name == fleet::KIND.name {
            self.operations.types(params)
        } else {
            Vec::new()
        };
        let has_orders = self.order_file.is_some() || params.number(&ORDER_RATE) > 0.0;
        let rules: &[(bool, &[Param], _)] = &[
            (
                is_problem,
                &[ROBOT, ORDER_RATE, LOADS_RETURN, BREAKDOWN_EVERY],
                "a problem has rules of its own",
            ),
            (
                is_problem && params.choice(&MOTION) == "timed",
                &[MOTION],
                "a problem is run in lockstep",
            ),
            (
                !self.operations.robots.is_empty(),
                &[ROBOT],
                "the scenario has its own types of robot",
            ),
            (
                !types.is_empty() && params.choice(&MOTION) != "lockstep",
                &[SPEED, TURN_TIME, TURNS],
                "each type of robot has its own",
            ),
            (
                !types.is_empty(),
                &[ROBOT_WIDTH],
                "each type of robot has its own",
            ),
            (
                self.order_file.is_some(),
                &[ORDER_RATE],
                "the orders come from a file",
            ),
            (!has_orders, &[SERVICE_LEVEL], "there are no orders"),
            (
                types.iter().all(|robot| robot.run_time.is_none()),
                &[CHARGERS],
                "no robot has a battery",
            ),
            (
                params.number(&BREAKDOWN_EVERY) == 0.0,
                &[REPAIR_TIME],
                "no robot breaks down",
            ),
            (
                self.operations.closures.is_empty(),
                &[CLOSURES, CLOSURE_DELAY],
                "the scenario has no closures",
            ),
            (true, &[LEVEL], "only `map` takes one level of a building"),
            (
                file.is_some_and(map::is_building),
                &of_no_building,
                "an Open-RMF building is drawn from its walls and floors",
            ),
            (is_problem, map::PARAMS, "a problem's map is used as it is"),
            (
                is_picture,
                map::PARAMS,
                "the lab blurs the picture as it is",
            ),
            (
                is_generated,
                &of_the_picture,
                "the warehouse is generated, not read",
            ),
            (true, &not_for_the_format, format),
            (
                file.is_some_and(|file| map::is_ros_map(file) || mapf::is_grid(file)),
                &[STATION_COLOURS],
                "this kind of map has no colours",
            ),
            (
                params.file(&SPEED_MASK).is_none(),
                &[SPEED_MASK_GIVES, SPEED_MASK_BASE, SPEED_MASK_MULTIPLIER],
                "there is no speed_mask",
            ),
            (
                params.number(&SPEED_MASK_MULTIPLIER) != 0.0,
                &[SPEED_MASK_GIVES],
                "speed_mask_multiplier is set",
            ),
            (
                is_problem,
                &[PICK_UP_TIME, DROP_OFF_TIME],
                "robots do not dwell in a problem",
            ),
            (!turns, &[TURN_TIME], "turns are off"),
            (
                turns,
                &[LOOKAHEAD],
                "robots with turns always plan three steps ahead",
            ),
            (!has_choice, &[WAREHOUSE], "the fleet has a floor already"),
            (
                !is_generated,
                &[RACK_LENGTH, AISLE_WIDTH, FLOOR_FILL],
                "the warehouse is not a generated one",
            ),
            (
                self.state_in.is_some(),
                &[nbody::params::PRESET],
                "the bodies come from a file",
            ),
        ];
        params.without_effect(rules)
    }
}

/// The settings of other formats than this, and why they do nothing.
fn idle_for(format: Option<Vector>) -> (Vec<Param>, &'static str) {
    let own = format.map_or(&[][..], Vector::settings);
    let all = [
        SVG_SCALE,
        UNITS,
        HAIRLINES,
        LAYERS,
        STRAYS,
        PAGE,
        DRAWING_SCALE,
    ];
    let reason = match format {
        Some(Vector::Svg) => "the plan is an SVG",
        Some(Vector::Cad) => "the plan is a CAD drawing",
        Some(Vector::Pdf) => "the plan is a PDF",
        None => "the plan is not an SVG, a CAD drawing or a PDF",
    };
    let idle = all.into_iter().filter(|param| !own.contains(param));
    (idle.collect(), reason)
}
