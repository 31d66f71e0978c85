//! An ONNX graph under construction. The messages hold just the fields of `onnx.proto` that are needed.

use prost::Message;

const FLOAT: i32 = 1;
const ATTRIBUTE_INT: i32 = 2;
const ATTRIBUTE_INTS: i32 = 7;

#[derive(Message)]
struct ModelProto {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(string, tag = "2")]
    producer_name: String,
    #[prost(string, tag = "6")]
    doc_string: String,
    #[prost(message, required, tag = "7")]
    graph: Graph,
    #[prost(message, required, tag = "8")]
    opset_import: Opset,
}

#[derive(Message)]
struct Opset {
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    node: Vec<Node>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    output: Vec<ValueInfo>,
}

#[derive(Message)]
struct Node {
    #[prost(string, repeated, tag = "1")]
    input: Vec<String>,
    #[prost(string, tag = "2")]
    output: String,
    #[prost(string, tag = "4")]
    op_type: String,
    #[prost(message, repeated, tag = "5")]
    attribute: Vec<Attribute>,
}

#[derive(Message)]
struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    i: Option<i64>,
    #[prost(int64, repeated, tag = "8")]
    ints: Vec<i64>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

#[derive(Message)]
struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(string, tag = "8")]
    name: String,
    #[prost(bytes, tag = "9")]
    raw_data: Vec<u8>,
}

#[derive(Message)]
struct ValueInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    kind: Type,
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = "1")]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, required, tag = "2")]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    param: Option<String>,
}

/// A float tensor whose dimensions are numbers or names.
fn value_info(name: &str, dimensions: &[&str]) -> ValueInfo {
    let dim = dimensions.iter().map(|&text| {
        let value = text.parse().ok();
        Dimension { value, param: value.is_none().then(|| text.to_owned()) }
    });
    let tensor_type = TensorType { elem_type: FLOAT, shape: Shape { dim: dim.collect() } };
    ValueInfo { name: name.to_owned(), kind: Type { tensor_type } }
}

impl Graph {
    /// Adds a node and returns the name of its output. An attribute of one value is a scalar.
    pub fn add(&mut self, op: &str, inputs: &[&str], attributes: &[(&str, &[i64])]) -> String {
        let attribute = attributes.iter().map(|&(name, values)| match *values {
            [i] => Attribute { name: name.into(), i: Some(i), ints: vec![], kind: ATTRIBUTE_INT },
            _ => {
                Attribute { name: name.into(), i: None, ints: values.into(), kind: ATTRIBUTE_INTS }
            }
        });
        let output = format!("{op}_{}", self.node.len());
        self.node.push(Node {
            input: inputs.iter().map(|&name| name.to_owned()).collect(),
            output: output.clone(),
            op_type: op.to_owned(),
            attribute: attribute.collect(),
        });
        output
    }

    pub fn layer(
        &mut self,
        op: &str,
        name: &str,
        input: &str,
        attributes: &[(&str, &[i64])],
    ) -> String {
        self.add(op, &[input, &format!("{name}.weight"), &format!("{name}.bias")], attributes)
    }

    /// Makes the last node's result an output of the graph.
    pub fn finish_as(&mut self, name: &str, dimensions: &[&str]) {
        self.node.last_mut().expect("a node was just added").output = name.to_owned();
        self.output.push(value_info(name, dimensions));
    }

    pub fn with_input(name: &str, dimensions: &[&str]) -> Graph {
        Graph {
            name: "inarow".to_owned(),
            input: vec![value_info(name, dimensions)],
            ..Graph::default()
        }
    }

    pub fn tensor(&mut self, name: &str, shape: &[usize], values: &[f32]) {
        self.initializer.push(Tensor {
            dims: shape.iter().map(|&size| size as i64).collect(),
            data_type: FLOAT,
            raw_data: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            name: name.to_owned(),
        });
    }

    /// Adds a tensor, and returns its name.
    pub fn constant(&mut self, shape: &[usize], values: &[f32]) -> String {
        let name = format!("constant_{}", self.initializer.len());
        self.tensor(&name, shape, values);
        name
    }

    pub fn into_file(self, description: String) -> Vec<u8> {
        let file = ModelProto {
            ir_version: 7,
            producer_name: "inarow".to_owned(),
            doc_string: description,
            graph: self,
            opset_import: Opset { version: 13 },
        };
        file.encode_to_vec()
    }
}
