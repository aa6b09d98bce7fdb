//! The kinds of work that are folded by default.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noise {
    LcssaPhis,
    LoopForm,
    DeadBodies,
    TemporaryCopies,
    SroaClones,
    DebugRecords,
    Metadata,
    Names,
    DeadAccessChains,
    UndefinedBeforeErasure,
    Declarations,
    LifetimeMarkers,
    Marks,
    DebugLocations,
    FleetingValues,
    WiderIndices,
    RegisterFlags,
    BlockDetails,
    BlockNumbers,
    Properties,
}

impl Noise {
    /// A trace keeps the phrase, so an older irstep can show a kind that it does not know.
    pub fn phrase(self) -> &'static str {
        match self {
            Noise::LcssaPhis => "LCSSA phis",
            Noise::LoopForm => "loop preheaders and exits",
            Noise::DeadBodies => "bodies of dead functions",
            Noise::TemporaryCopies => "temporary copies",
            Noise::SroaClones => "SROA's clones",
            Noise::DebugRecords => "debug records",
            Noise::Metadata => "metadata",
            Noise::Names => "names",
            Noise::DeadAccessChains => "leftovers of access chains",
            Noise::UndefinedBeforeErasure => "undefined values before an erasure",
            Noise::Declarations => "declarations",
            Noise::LifetimeMarkers => "lifetime markers",
            Noise::Marks => "tail, fastcc and address marks",
            Noise::DebugLocations => "debug locations",
            Noise::FleetingValues => "values that do not last",
            Noise::WiderIndices => "wider indices",
            Noise::RegisterFlags => "register flags and classes",
            Noise::BlockDetails => "live-ins, weights and alignment of blocks",
            Noise::BlockNumbers => "block numbers",
            Noise::Properties => "properties and tables of machine code",
        }
    }
}
