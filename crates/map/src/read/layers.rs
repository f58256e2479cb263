//! A drawing's layers: what their names say of them, and which ones `layers` asks for.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use swarmfloor_base::params::{Params, nearest};

use crate::settings::LAYERS;

/// The beginnings of words in the names of layers, in the usual languages and in the abbreviations
/// of the AIA's guidelines. One that ends in a space is a whole word.
const NOTES: &str = "text ,texts,texte,texto,txt,dim,anno,note,iden ,label,tag ,tags ,symb,legend,title,ttlb,sheet,\
    viewport,vport,defpoints,nplt,grid,axis,axes,axe ,centerl,centrel,door,swing,demo,hidden,overh,\
    ovhd,beschrift,bemass,bemaß,achse,raster,tür,tuer,tur ,cota,cote,eje ,ejes,puerta,porte ,\
    portes,porta ,deur,maat,quote,cartouche,文字,标注,轴,门";
const WALLS: &str = "wall,wand,wänd,waend,mauer,aussenwand,außenwand,innenwand,mur ,murs,muro,\
    muri ,muur,pared,cloison,walkable,墙,壁,стен";
const OBSTACLES: &str = "col ,cols,column,pillar,pilar,stütz,stuetz,poteau,rack,shel,regal,rayonn,\
    estant,scaffal,obstacle,glaz,glass,window,fenster,fence,barrier,guard,convey,machine,equip,eqpm,\
    partition,stair,柱,货架";
const WHOLE_PLANS: &str = "floor plan,floorplan";
const ON_THE_FLOOR_OR_ABOVE: &str = "floor,flor ,tile,paving,ceil,clng,roof,beam,project,light,\
    lite ,elec,power,hvac,duct,pipe,plumb,sprink,furn,border,frame,marking,paint,area,zone,room,\
    space,aisle,lane,route,path,journey,waypoint,flow,arrow,exit,distribution,topo,contour,tree,\
    construction,guide,boden,decke,dach,möbel,moebel,rahmen,mobil,suelo,techo";
/// The names that a message lists.
const MAX_LISTED: usize = 12;

/// A layer of a CAD drawing or of a PDF.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// As `layers` takes it.
    pub name: String,
    /// How many lines, curves and areas it has, with each copy of a block counted.
    pub shapes: usize,
    /// The drawing has it off, frozen or not to be plotted.
    pub hidden: bool,
    /// It was drawn as wall.
    pub wall: bool,
}

impl Layer {
    /// For each, whether these settings ask for it, or else whether it was drawn.
    pub fn asked(layers: &[Self], params: &Params) -> Vec<bool> {
        let asked = Asked::of(params);
        let is_wall = |it: &Self| asked.as_ref().map_or(it.wall, |asked| asked.has(&it.name));
        layers.iter().map(is_wall).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Walls,
    Obstacles,
    Unknown,
    NoObstacle,
}

impl Meaning {
    pub(super) fn of(name: &str) -> Self {
        // A layer of another drawing has that drawing's name before a bar, or before `$0$`.
        let own = name.rsplit(['|', '$']).next().unwrap_or(name);
        let mut words = String::from(" ");
        for (before, letter) in " ".chars().chain(own.chars()).zip(own.chars()) {
            if !letter.is_alphabetic() || before.is_lowercase() && letter.is_uppercase() {
                words.push(' ');
            }
            words.extend(letter.to_lowercase().filter(|it| it.is_alphabetic()));
        }
        words.push(' ');
        let has = |start: &str| match start.is_ascii() {
            true => words.contains(&format!(" {start}")),
            false => words.contains(start),
        };
        let meanings = [
            (NOTES, Self::NoObstacle),
            (WALLS, Self::Walls),
            (OBSTACLES, Self::Obstacles),
            (WHOLE_PLANS, Self::Unknown),
            (ON_THE_FLOOR_OR_ABOVE, Self::NoObstacle),
        ];
        let found = meanings.iter().find(|(list, _)| list.split(',').any(has));
        found.map_or(Self::Unknown, |&(_, meaning)| meaning)
    }
}

/// The names in `layers`; None if it leaves the choice to the program.
pub(super) struct Asked(Vec<String>);

impl Asked {
    pub(super) fn of(params: &Params) -> Option<Self> {
        let text = params.names(&LAYERS);
        let names = text
            .split([',', ';'])
            .map(|name| name.trim().to_lowercase());
        let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        (!names.is_empty() && names != ["auto"]).then_some(Self(names))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains(&listable(name).to_lowercase())
    }

    /// Fails on a name that no layer has.
    pub(super) fn check(&self, layers: &[Layer]) -> Result<()> {
        let known: Vec<_> = layers.iter().map(|it| it.name.to_lowercase()).collect();
        let Some(name) = self.0.iter().find(|name| !known.contains(name)) else {
            return Ok(());
        };
        let likely = nearest(name, known.iter().map(String::as_str));
        match likely.and_then(|likely| known.iter().position(|known| known == likely)) {
            Some(at) => bail!(
                "it has no layer {name:?}; did you mean {}?",
                layers[at].name
            ),
            None if layers.is_empty() => bail!("it has no layers, so set layers=auto"),
            None => bail!("it has no layer {name:?}; it has {}", listed(layers.iter())),
        }
    }
}

/// A name without what parts the names of a list.
pub(super) fn listable(name: &str) -> String {
    name.replace([',', ';'], " ").trim().to_owned()
}

/// What the program chose, if it left any layer out.
pub(super) fn choice_note(layers: &[Layer]) -> Option<String> {
    let (walls, rest): (Vec<_>, Vec<_>) = layers.iter().partition(|layer| layer.wall);
    (!rest.is_empty()).then(|| {
        format!(
            "its walls are taken from the layers {}, and not from {}; layers chooses others",
            listed(walls.into_iter()),
            listed(rest.into_iter())
        )
    })
}

fn listed<'a>(layers: impl ExactSizeIterator<Item = &'a Layer>) -> String {
    let more = layers.len().saturating_sub(MAX_LISTED);
    let names: Vec<_> = layers.take(MAX_LISTED).map(|it| &*it.name).collect();
    match more {
        0 => names.join(", "),
        _ => format!("{} and {more} more", names.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::Meaning::{self, *};

    #[test]
    fn a_name_is_read_by_its_words() {
        for (name, meaning) in [
            ("A-WALL-FULL", Walls),
            ("ExteriorWalls", Walls),
            ("grid plan$0$A-Wall", Walls),
            ("walls|A-ANNO-DIMS", NoObstacle),
            ("A-WALL-IDEN", NoObstacle),
            ("S-COLS", Obstacles),
            ("S-GRID", NoObstacle),
            ("Pallet_Racking 2", Obstacles),
            ("Textile racks", Obstacles),
            ("Floor_Plan", Unknown),
            ("Outdoor", Unknown),
            ("Colour", Unknown),
            ("0", Unknown),
        ] {
            assert_eq!(Meaning::of(name), meaning, "{name}");
        }
    }
}
