//! Any burn module behind a trait object.
//!
//! `Module` is not object-safe, since visitors and mappers are generic, and so are their methods,
//! over the rank. Here a parameter crosses the boundary as `Any`, with its rank beside it.

use std::any::Any;
use std::fmt::{self, Debug};
use std::ops::Deref;

use burn::Tensor;
use burn::module::{
    Content, Devices, DisplaySettings, Flag, Module, ModuleDisplay, ModuleDisplayDefault,
    ModuleMapper, ModuleVisitor, Param,
};
use burn::tensor::{Bool, Device, Int};

/// A module that is used through the interface `I`. It adds nothing to the paths of parameters.
pub struct Boxed<I: ?Sized>(Box<dyn Erased<I>>);

impl<I: ?Sized + 'static> Boxed<I> {
    /// `view` is the identity, which coerces the module to the interface.
    pub fn new<M: Module + ModuleDisplay + Sync + 'static>(module: M, view: fn(&M) -> &I) -> Self {
        Self(Box::new(Held { module, view }))
    }
}

struct Held<M, I: ?Sized> {
    module: M,
    view: fn(&M) -> &I,
}

enum Change<'a> {
    Fork(&'a Device),
    ToDevice(&'a Device),
    Train,
    Materialize,
    Map(&'a mut dyn AnyMapper),
}

trait Erased<I: ?Sized>: Send + Sync {
    fn view(&self) -> &I;
    fn debug(&self) -> &dyn Debug;
    fn display(&self) -> &dyn ModuleDisplay;
    fn copy(&self) -> Boxed<I>;
    fn valid(&self) -> Boxed<I>;
    fn change(self: Box<Self>, change: Change) -> Boxed<I>;
    fn visit(&self, visitor: &mut dyn AnyVisitor);
    fn collect_devices(&self, devices: Devices) -> Devices;
}

impl<M: Module + ModuleDisplay + Sync + 'static, I: ?Sized + 'static> Erased<I> for Held<M, I> {
    fn view(&self) -> &I {
        (self.view)(&self.module)
    }

    fn debug(&self) -> &dyn Debug {
        &self.module
    }

    fn display(&self) -> &dyn ModuleDisplay {
        &self.module
    }

    fn copy(&self) -> Boxed<I> {
        Boxed::new(self.module.clone(), self.view)
    }

    fn valid(&self) -> Boxed<I> {
        Boxed::new(self.module.valid(), self.view)
    }

    fn change(self: Box<Self>, change: Change) -> Boxed<I> {
        let module = match change {
            Change::Fork(device) => self.module.fork(device),
            Change::ToDevice(device) => self.module.to_device(device),
            Change::Train => self.module.train(),
            Change::Materialize => self.module.materialize(),
            Change::Map(mapper) => self.module.map(&mut Inside(mapper)),
        };
        Boxed::new(module, self.view)
    }

    fn visit(&self, visitor: &mut dyn AnyVisitor) {
        self.module.visit(&mut Inside(visitor));
    }

    fn collect_devices(&self, devices: Devices) -> Devices {
        self.module.collect_devices(devices)
    }
}

impl<I: ?Sized> Module for Boxed<I> {
    fn collect_devices(&self, devices: Devices) -> Devices {
        self.0.collect_devices(devices)
    }

    fn fork(self, device: &Device) -> Self {
        self.0.change(Change::Fork(device))
    }

    fn to_device(self, device: &Device) -> Self {
        self.0.change(Change::ToDevice(device))
    }

    fn train(self) -> Self {
        self.0.change(Change::Train)
    }

    fn valid(&self) -> Self {
        self.0.valid()
    }

    fn materialize(self) -> Self {
        self.0.change(Change::Materialize)
    }

    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        self.0.visit(&mut Outside(visitor));
    }

    fn map<M: ModuleMapper>(self, mapper: &mut M) -> Self {
        self.0.change(Change::Map(&mut Outside(mapper)))
    }
}

impl<I: ?Sized> Deref for Boxed<I> {
    type Target = I;

    fn deref(&self) -> &I {
        self.0.view()
    }
}

impl<I: ?Sized> Clone for Boxed<I> {
    fn clone(&self) -> Self {
        self.0.copy()
    }
}

impl<I: ?Sized> Debug for Boxed<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.debug().fmt(f)
    }
}

impl<I: ?Sized> ModuleDisplayDefault for Boxed<I> {
    fn content(&self, content: Content) -> Option<Content> {
        self.0.display().content(content)
    }

    fn num_params(&self) -> usize {
        self.0.display().num_params()
    }
}

impl<I: ?Sized> ModuleDisplay for Boxed<I> {
    fn format(&self, settings: DisplaySettings) -> String {
        self.0.display().format(settings)
    }
}

enum Step<'a> {
    Enter(&'a str, &'a str),
    Exit(&'a str, &'a str),
}

trait AnyVisitor {
    fn step(&mut self, step: Step);
    fn param(&mut self, rank: usize, param: &dyn Any);
}

trait AnyMapper {
    fn step(&mut self, step: Step);
    /// `slot` is an `Option` that holds the parameter before and after.
    fn param(&mut self, rank: usize, slot: &mut dyn Any);
}

/// Wraps the caller's visitor or mapper.
struct Outside<'a, T>(&'a mut T);

/// Is handed to the boxed module.
struct Inside<'a, T: ?Sized>(&'a mut T);

/// Runs the body with the rank as a constant.
macro_rules! with_rank {
    ($rank:expr, $name:ident => $body:block) => {
        with_rank!($rank, $name, $body, 1 2 3 4 5 6)
    };
    ($rank:expr, $name:ident, $body:block, $($each:literal)*) => {
        match $rank {
            $($each => {
                const $name: usize = $each;
                $body
            })*
            rank => panic!("a parameter has rank {rank}, but a block takes ranks 1 to 6"),
        }
    };
}

macro_rules! pass_steps_on {
    (outwards) => {
        fn step(&mut self, step: Step) {
            match step {
                Step::Enter(name, container) => self.0.enter_module(name, container),
                Step::Exit(name, container) => self.0.exit_module(name, container),
            }
        }
    };
    (inwards) => {
        fn enter_module(&mut self, name: &str, container: &str) {
            self.0.step(Step::Enter(name, container));
        }

        fn exit_module(&mut self, name: &str, container: &str) {
            self.0.step(Step::Exit(name, container));
        }
    };
}

impl<V: ModuleVisitor> AnyVisitor for Outside<'_, V> {
    pass_steps_on!(outwards);

    fn param(&mut self, rank: usize, param: &dyn Any) {
        if let Some(flag) = param.downcast_ref() {
            return self.0.visit_flag(flag);
        }
        with_rank!(rank, D => {
            param.downcast_ref().into_iter().for_each(|param| self.0.visit_float::<D>(param));
            param.downcast_ref().into_iter().for_each(|param| self.0.visit_int::<D>(param));
            param.downcast_ref().into_iter().for_each(|param| self.0.visit_bool::<D>(param));
        });
    }
}

impl ModuleVisitor for Inside<'_, dyn AnyVisitor + '_> {
    pass_steps_on!(inwards);

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.0.param(D, param);
    }

    fn visit_int<const D: usize>(&mut self, param: &Param<Tensor<D, Int>>) {
        self.0.param(D, param);
    }

    fn visit_bool<const D: usize>(&mut self, param: &Param<Tensor<D, Bool>>) {
        self.0.param(D, param);
    }

    fn visit_flag(&mut self, flag: &Param<Flag>) {
        self.0.param(0, flag);
    }
}

/// Maps the slot's value if it is a `T`, and says whether it was.
fn map_slot<T: 'static>(slot: &mut dyn Any, map: impl FnOnce(T) -> T) -> bool {
    slot.downcast_mut().map(|slot: &mut Option<T>| *slot = slot.take().map(map)).is_some()
}

impl<M: ModuleMapper> AnyMapper for Outside<'_, M> {
    pass_steps_on!(outwards);

    fn param(&mut self, rank: usize, slot: &mut dyn Any) {
        if map_slot(slot, |flag| self.0.map_flag(flag)) {
            return;
        }
        with_rank!(rank, D => {
            map_slot(slot, |param| self.0.map_float::<D>(param));
            map_slot(slot, |param| self.0.map_int::<D>(param));
            map_slot(slot, |param| self.0.map_bool::<D>(param));
        });
    }
}

impl Inside<'_, dyn AnyMapper + '_> {
    fn pass<T: 'static>(&mut self, rank: usize, param: T) -> T {
        let mut slot = Some(param);
        self.0.param(rank, &mut slot);
        slot.expect("a mapper puts the parameter back")
    }
}

impl ModuleMapper for Inside<'_, dyn AnyMapper + '_> {
    pass_steps_on!(inwards);

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        self.pass(D, param)
    }

    fn map_int<const D: usize>(&mut self, param: Param<Tensor<D, Int>>) -> Param<Tensor<D, Int>> {
        self.pass(D, param)
    }

    fn map_bool<const D: usize>(
        &mut self,
        param: Param<Tensor<D, Bool>>,
    ) -> Param<Tensor<D, Bool>> {
        self.pass(D, param)
    }

    fn map_flag(&mut self, flag: Param<Flag>) -> Param<Flag> {
        self.pass(0, flag)
    }
}
