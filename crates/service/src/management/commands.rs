//! `DiagnosticCommandMBean`.

use model::loaded_class;
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, Value, class_natives, known_class, known_method};

use crate::diagnostic::{self, Command, Parameter, Role, Source};

const INFO: &str = "com/sun/management/internal/DiagnosticCommandInfo";
const ARGUMENT_INFO: &str = "com/sun/management/internal/DiagnosticCommandArgumentInfo";

pub(super) static NATIVES: ClassNatives = class_natives!("com/sun/management/internal/DiagnosticCommandImpl", {
    // The notification says that the commands have changed, which they never do.
    "setNotificationEnabled" => |_: &mut Thread| (),
    "getDiagnosticCommands" => names,
    "getDiagnosticCommandInfo" => infos,
    "executeDiagnosticCommand" => execute,
});

fn names<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    let commands = diagnostic::commands(Source::Bean);
    t.map_to_array(loaded_class!("java/lang/String"), &commands, |t, command| t.new_string(command.name).map(Some))
}

fn execute<'s>(t: &mut Thread<'s>, _bean: Handle, line: Handle) -> JResult<Handle<'s>> {
    let line = t.read_string(line);
    let output = diagnostic::execute(t, &line, Source::Bean)?;
    t.new_string(&output)
}

fn infos<'s>(t: &mut Thread<'s>, _bean: Handle, names: Handle) -> JResult<Handle<'s>> {
    let named = |index| diagnostic::find(&t.read_string(t.get_element(names, index)?), Source::Bean);
    let Some(commands) = (0..names.length()).map(named).collect::<Option<Vec<_>>>() else {
        return Err(t.throw_illegal_argument("Unknown diagnostic command"));
    };
    let class = known_class!(t, INFO)?;
    t.map_to_array(class, &commands, |t, command| info(t, command).map(Some))
}

fn info<'s>(t: &mut Thread<'s>, command: &Command) -> JResult<Handle<'s>> {
    let mut position = -1;
    let describe = |parameter: &Parameter| {
        position += i32::from(parameter.role != Role::Option);
        argument_info(t, parameter, position)
    };
    let arguments = command.parameters.iter().map(describe).collect::<JResult<Vec<_>>>()?;
    let arguments = t.new_object_array(loaded_class!("java/lang/Object"), &arguments)?;
    let as_list = known_method!(t, "java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;")?;
    let arguments: Option<Handle> = t.call(as_list, &[arguments.into()])?;
    let (name, description) = (t.new_string(command.name)?, t.new_string(command.description)?);
    let impact = t.new_string(command.impact)?;
    let descriptor = "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V";
    let constructor = known_method!(t, INFO, "<init>", descriptor)?;
    t.construct(constructor, &[name.into(), description.into(), impact.into(), true.into(), arguments.into()])
}

fn argument_info<'s>(t: &mut Thread<'s>, parameter: &Parameter, position: i32) -> JResult<Handle<'s>> {
    let texts = [Some(parameter.name), Some(parameter.description), Some(parameter.kind.name()), parameter.default];
    let mut arguments = Vec::<Value>::new();
    for text in texts {
        arguments.push(text.map(|text| t.new_string(text)).transpose()?.into());
    }
    let (is_option, is_multiple) = (parameter.role == Role::Option, parameter.role == Role::Rest);
    arguments.extend([parameter.is_required(), is_option, is_multiple].map(Value::from));
    arguments.push(Value::Int(position));
    let descriptor = "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V";
    let constructor = known_method!(t, ARGUMENT_INFO, "<init>", descriptor)?;
    t.construct(constructor, &arguments)
}
