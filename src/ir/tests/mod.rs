mod control_flow;
mod corpus;
mod instructions;
mod layouts;
mod modules;
