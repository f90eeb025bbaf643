//! A box that holds the editor. `text-box.js` loads that, and `web/editor` is its source.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use regscope_engine::Location;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::prelude::*;

use crate::model::remarks::Remark;

#[wasm_bindgen(raw_module = "./text-box.js")]
extern "C" {
    #[wasm_bindgen(js_name = TextBox)]
    type Editor;

    #[wasm_bindgen(constructor, js_class = TextBox)]
    fn new(parent: &Element, label: &str, on_edit: &JsValue) -> Editor;
    #[wasm_bindgen(method)]
    fn show(this: &Editor, text: &str);
    #[wasm_bindgen(method)]
    fn point(this: &Editor, remarks: JsValue);
    #[wasm_bindgen(method)]
    fn follow(this: &Editor, line: u32);
    #[wasm_bindgen(method)]
    fn select(this: &Editor, line: u32, column: u32);
    #[wasm_bindgen(method)]
    fn close(this: &Editor);
}

/// Equal only to itself, since comparing megabytes would slow every step.
#[derive(Clone)]
pub(super) struct Text(pub(super) Arc<String>);

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Properties, PartialEq)]
pub(super) struct TextBoxProps {
    pub(super) label: &'static str,
    pub(super) text: Text,
    pub(super) remarks: Vec<Remark>,
    /// Where the text has an error.
    pub(super) fault: Option<Location>,
    /// Where the function on show starts.
    pub(super) function_line: Option<u32>,
    /// A line that the user asked to see, and how many times they have asked for one.
    #[prop_or_default]
    pub(super) wanted: Option<(u32, usize)>,
    pub(super) onedit: Callback<Arc<String>>,
}

#[derive(Default)]
struct Held {
    editor: Option<Editor>,
    /// What the editor has, or had before the typing that it has yet to pass on.
    text: Option<Text>,
}

#[component]
pub(super) fn TextBox(props: &TextBoxProps) -> Html {
    let TextBoxProps { label, text, remarks, fault, function_line, wanted, onedit } = props;
    let (parent, held) = (use_node_ref(), use_mut_ref(Held::default));
    use_effect_with((), {
        let (parent, held, label, onedit) = (parent.clone(), held.clone(), *label, onedit.clone());
        move |()| {
            open(&parent, label, &held, onedit);
            move || held.take().editor.iter().for_each(Editor::close)
        }
    });
    let editing = |held: &Rc<RefCell<Held>>| {
        let held = held.clone();
        move |action: &dyn Fn(&Editor)| held.borrow().editor.iter().for_each(action)
    };
    use_effect_with((text.clone(), remarks.clone()), {
        let (held, edit, function_line) = (held.clone(), editing(&held), *function_line);
        move |(text, remarks)| {
            if held.borrow_mut().text.replace(text.clone()).as_ref() != Some(text) {
                edit(&|editor| editor.show(&text.0));
                function_line.into_iter().for_each(|line| edit(&|editor| editor.follow(line)));
            }
            edit(&|editor| editor.point(serde_wasm_bindgen::to_value(remarks).unwrap_or_default()));
        }
    });
    let edit = editing(&held);
    use_effect_with(*function_line, move |line| {
        line.iter().for_each(|&line| edit(&|editor| editor.follow(line)))
    });
    let edit = editing(&held);
    use_effect_with(*wanted, move |wanted| {
        wanted.iter().for_each(|&(line, _)| edit(&|editor| editor.select(line, 1)))
    });

    let going = |Location { line, column }| {
        let edit = editing(&held);
        move |_| edit(&|editor| editor.select(line, column))
    };
    html! {
        <div class="text-box">
            <div class="editor" ref={parent} />
            if let Some(at) = *fault {
                <button class="jump fault" onclick={going(at)}>{ format!("Go to line {}", at.line) }</button>
            } else if let Some(line) = *function_line {
                <button class="jump" onclick={going(Location { line, column: 1 })}>{ "Go to the function" }</button>
            }
        </div>
    }
}

fn open(parent: &NodeRef, label: &str, held: &Rc<RefCell<Held>>, onedit: Callback<Arc<String>>) {
    let typed_into = held.clone();
    let on_edit = Closure::<dyn Fn(String)>::new(move |text: String| {
        let text = Arc::new(text);
        // The box may have closed since.
        if typed_into.borrow().editor.is_some() {
            typed_into.borrow_mut().text = Some(Text(text.clone()));
            onedit.emit(text);
        }
    });
    held.borrow_mut().editor =
        parent.cast().map(|parent| Editor::new(&parent, label, &on_edit.into_js_value()));
}
