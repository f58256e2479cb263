//! Choosing a serial port or a UDP address.

use anyhow::{Context, Result, ensure};
use egui::{Button, Label, RichText, TextEdit, Ui, vec2};
use swarmfloor_control::{self as input, Endpoint, Link, Port, Remote, Serial, Transport, Udp};

use super::monitor;
use crate::job::Job;
use crate::ui::{Command, InputCommand, View, theme};

const BAUD_RATES: [u32; 6] = [9600, 19_200, 38_400, 57_600, 115_200, 921_600];

/// The fields as the user has typed them.
pub struct Sources {
    port: String,
    baud: String,
    address: String,
    sender: String,
    ports: Vec<Port>,
    /// Listing ports can be slow.
    listing: Option<Job<Vec<Port>>>,
}

impl Sources {
    pub fn new(remote: &Remote) -> Self {
        let mut sources = Self {
            port: String::new(),
            baud: input::DEFAULT_BAUD.to_string(),
            address: input::FIELD_PORT.to_string(),
            sender: String::new(),
            ports: Vec::new(),
            listing: Some(list_ports()),
        };
        for link in remote.links() {
            match &link.endpoint {
                Endpoint::Serial(Serial { port, baud }) => {
                    (sources.port, sources.baud) = (port.clone(), baud.to_string())
                }
                Endpoint::Udp(Udp { address, sender }) => {
                    sources.address = address.to_string();
                    sources.sender = sender.map(|ip| ip.to_string()).unwrap_or_default();
                }
            }
        }
        sources
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View) {
        if let Some(ports) = self.listing.as_mut().and_then(Job::poll) {
            (self.ports, self.listing) = (ports.unwrap_or_default(), None);
            let on_usb = self.ports.iter().find(|port| port.product.is_some());
            if let (true, Some(first)) = (self.port.is_empty(), on_usb) {
                self.port.clone_from(&first.name);
            }
        }
        self.line(ui, view, Transport::Serial, Self::serial_fields);
        self.line(ui, view, Transport::Udp, Self::udp_fields);
    }

    fn line(&mut self, ui: &mut Ui, view: &View, kind: Transport, fields: fn(&mut Self, &mut Ui)) {
        let mut links = view.remote.links().iter();
        let link = links.find(|link| link.endpoint.transport() == kind);
        let is_on = link.is_some_and(Link::is_on);
        let (name, start) = match kind {
            Transport::Serial => ("Serial", "Connect"),
            Transport::Udp => ("UDP", "Listen"),
        };
        ui.horizontal(|ui| {
            let label = ui.label(name);
            ui.add_space(38.0 - label.rect.width());
            ui.add_enabled_ui(!is_on, |ui| fields(self, ui));
            let button = Button::new(if is_on { "Stop" } else { start });
            if ui
                .add(button.min_size(vec2(ui.available_width(), 0.0)))
                .clicked()
            {
                view.send(match self.endpoint(kind) {
                    _ if is_on => Command::Input(InputCommand::Stop(kind)),
                    Ok(endpoint) => Command::Input(InputCommand::Listen(endpoint)),
                    Err(error) => Command::error(&error),
                });
            }
        });
        if let Some(link) = link {
            monitor::state(ui, link);
            if let (Endpoint::Udp(udp), true) = (&link.endpoint, is_on)
                && udp.warning().is_some()
            {
                let text = RichText::new("Open to the network, with no authentication.");
                ui.add(Label::new(text.small().color(theme::WARNING)).wrap());
            }
        }
    }

    fn serial_fields(&mut self, ui: &mut Ui) {
        field(ui, &mut self.port, "Port", 126.0);
        let list = ui.menu_button("⏷", |ui| {
            if self.ports.is_empty() {
                ui.weak("No ports found");
            }
            for port in &self.ports {
                let product = port.product.as_deref().unwrap_or_default();
                if ui
                    .add(Button::new(&port.name).shortcut_text(product))
                    .clicked()
                {
                    self.port.clone_from(&port.name);
                }
            }
        });
        if list.response.clicked() {
            self.listing = Some(list_ports());
        }
        field(ui, &mut self.baud, "Baud", 52.0)
            .on_hover_text("The baud rate: 9600 for an Arduino dial, 115200 for an ESP32.");
        ui.menu_button("⏷", |ui| {
            for rate in BAUD_RATES.map(|rate| rate.to_string()) {
                ui.selectable_value(&mut self.baud, rate.clone(), rate);
            }
        });
    }

    fn udp_fields(&mut self, ui: &mut Ui) {
        field(ui, &mut self.address, "Port, or address:port", 126.0).on_hover_text(
            "A port alone listens to this computer only. For a dial on Wi-Fi, use 0.0.0.0:8888.",
        );
        field(ui, &mut self.sender, "From any sender", 120.0)
            .on_hover_text("The only IP address to hear. An ESP32 access point is 192.168.4.1.");
    }

    fn endpoint(&self, kind: Transport) -> Result<Endpoint> {
        let (port, sender) = (self.port.trim().to_owned(), self.sender.trim());
        Ok(match kind {
            Transport::Serial => {
                ensure!(!port.is_empty(), "choose a serial port first");
                let baud = self.baud.trim().parse().ok().filter(|&baud| baud > 0);
                let baud = baud.context("the baud rate is a whole number, such as 9600")?;
                Endpoint::Serial(Serial { port, baud })
            }
            Transport::Udp => Endpoint::Udp(Udp {
                address: input::parse_address(&self.address).context("cannot listen there")?,
                sender: ((!sender.is_empty())
                    .then(|| sender.parse())
                    .transpose()
                    .ok())
                .context("the sender is an IP address, such as 192.168.4.1")?,
            }),
        })
    }
}

fn list_ports() -> Job<Vec<Port>> {
    Job::spawn(|_| Ok(input::ports()))
}

fn field(ui: &mut Ui, text: &mut String, hint: &str, width: f32) -> egui::Response {
    ui.add(
        TextEdit::singleline(text)
            .hint_text(hint)
            .desired_width(width),
    )
}
