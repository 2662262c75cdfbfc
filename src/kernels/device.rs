//! Choosing where tensors live.

use std::fmt;
use std::sync::OnceLock;

use burn::tensor::Device;
use burn_wgpu::wgpu::DeviceType;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// A real GPU if there is one, else the CPU
    #[default]
    Auto,
    /// The processor
    Cpu,
    /// The best wgpu adapter, even a software one
    Gpu,
}

impl DeviceChoice {
    pub const ALL: [Self; 3] = [Self::Auto, Self::Cpu, Self::Gpu];
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        })
    }
}

/// A device, with a description for the user.
#[derive(Clone, Debug)]
pub struct Compute {
    pub device: Device,
    pub name: String,
}

impl Compute {
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        match choice {
            DeviceChoice::Cpu => Ok(Self::cpu()),
            DeviceChoice::Gpu => adapter().clone().map(|adapter| adapter.compute),
            DeviceChoice::Auto => Ok(match adapter() {
                Ok(adapter) if adapter.is_hardware => adapter.compute.clone(),
                _ => Self::cpu(),
            }),
        }
    }

    pub fn cpu() -> Self {
        let (vectors, threads) = (super::cpu::instruction_set(), rayon::current_num_threads());
        let plural = if threads == 1 { "" } else { "s" };
        Self { device: Device::flex(), name: format!("CPU ({vectors}, {threads} thread{plural})") }
    }

    pub fn is_cpu(&self) -> bool {
        self.device == Device::flex()
    }
}

#[derive(Clone)]
struct Adapter {
    compute: Compute,
    is_hardware: bool,
}

/// burn lets a process initialise an adapter only once.
fn adapter() -> &'static Result<Adapter> {
    static ADAPTER: OnceLock<Result<Adapter>> = OnceLock::new();
    ADAPTER.get_or_init(|| {
        let (device, setup) = Device::wgpu_options().init_with_setup().map_err(|error| {
            Error::new(
                format!("No GPU can be used: {error}."),
                "Install a Vulkan, Metal or DirectX 12 driver, or choose the CPU.",
            )
        })?;
        let info = setup.adapter.get_info();
        let is_hardware = info.device_type != DeviceType::Cpu;
        let kind = if is_hardware { "GPU" } else { "software GPU" };
        Ok(Adapter {
            compute: Compute { device, name: format!("{kind} ({})", info.name) },
            is_hardware,
        })
    })
}
